"""PyTorch's rates for the suite `indices`, in the lines of `pytorch.py`."""

from functools import partial

import torch
from pytorch import report_call, sum_by_group

POWER = 26


def below(end: int, count: int) -> torch.Tensor:
    """Indices have 32 bits, as wycl's do, wherever PyTorch takes those."""
    return torch.randint(end, [count], dtype=torch.int32)


def report_takes_and_scatters(power: int) -> None:
    count = 1 << power
    x, out = torch.rand(count), torch.zeros(count)
    report_call(f"take of 2^{power}", count, partial(x.index_select, 0, below(count, count)))
    rows = partial(x.view(-1, 256).index_select, 0, below(count // 256, count // 256))
    report_call(f"take of 2^{power} in rows of 256", count, rows)
    for kind, indices in (("distinct", torch.randperm(count)), ("last wins", below(count, count))):
        report_call(
            f"scatter of 2^{power}, {kind}", count, partial(out.scatter_, 0, indices.long(), x)
        )


def report_searches(power: int) -> None:
    count = 1 << power
    keys, needles = below(1 << 30, count), below(1 << 30, count)
    report_call(f"isin of 2^{power}", count, partial(torch.isin, needles, keys))
    for kind, own in (("random", needles), ("sorted", needles.sort().values)):
        search = partial(torch.searchsorted, keys.sort().values, own, out_int32=True)
        report_call(f"search of 2^{power}, {kind}", count, search)


def report_repeats(power: int) -> None:
    count = 1 << (power - 3)
    zipf = count // 2 // (torch.arange(count) * 40503 % count + 1)
    for kind, counts in (("even", torch.full([count], 8)), ("power law", zipf)):
        total = int(counts.sum())
        repeat = partial(torch.rand(count).repeat_interleave, counts.int(), output_size=total)
        report_call(f"repeat to about 2^{power}, {kind}", total, repeat)


def report_groups(power: int) -> None:
    count = 1 << power
    keys = torch.randint(-(1 << 63), (1 << 63) - 1, [count // 16])[below(count // 16, count)]
    report_call(
        f"unique of 2^{power} with the inverse", count, partial(keys.unique, return_inverse=True)
    )
    report_call(
        f"group_by sums of 2^{power}", count, partial(sum_by_group, keys, torch.rand(count))
    )


if __name__ == "__main__":
    torch.set_default_device("cuda")
    report_takes_and_scatters(POWER)
    report_searches(POWER - 2)
    report_repeats(POWER)
    report_groups(POWER - 2)
