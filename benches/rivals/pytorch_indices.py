"""PyTorch's rates for the suite `indices`, in the lines of `pytorch.py`."""

from functools import partial

import torch
from pytorch import report_call, sum_by_group

POWER = 26
JOB_LEN = 10_000_000
TILES = 128

Csr = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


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


def offsets_of(keys: torch.Tensor, groups: int) -> torch.Tensor:
    return torch.searchsorted(keys, torch.arange(groups + 1))


def bin_splats(splats: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The job of the example `splat_tiles`."""
    centres, radii = splats[:, :2], splats[:, 2:3]
    low, high = ((centres + sign * radii).clamp(0, TILES - 1).int() for sign in (-1, 1))
    size = high - low + 1
    counts = size[:, 0] * size[:, 1]
    sources = torch.repeat_interleave(counts)
    ranks = torch.arange(len(sources)) - (counts.cumsum(0) - counts)[sources]
    first, width = low[sources], size[:, 0][sources]
    tiles = (first[:, 1] + ranks // width) * TILES + first[:, 0] + ranks % width
    keys, order = (tiles << 32 | splats[:, 3][sources].view(torch.int32)).sort(stable=True)
    return sources[order], offsets_of(keys >> 32, TILES * TILES)


def csr_and_transpose(
    rows: torch.Tensor, columns: torch.Tensor, x: torch.Tensor, side: int
) -> tuple[Csr, Csr]:
    """The job of the example `sparse_formats`."""
    places, sums = sum_by_group(rows.long() * side + columns, x)
    rows, columns = places // side, (places % side).int()
    by_column, order = columns.sort(stable=True)
    flipped = (offsets_of(by_column, side), rows[order], sums[order])
    return (offsets_of(rows, side), columns, sums), flipped


def report_jobs(count: int) -> None:
    splats = torch.rand(count, 4) * torch.tensor([TILES, TILES, 0.75, 1])
    report_call(f"tiles of {count} splats", count, partial(bin_splats, splats))
    side = count // 16
    rows = below(side, count)
    columns = (rows + below(64, count) * 1009) % side
    job = partial(csr_and_transpose, rows, columns, torch.rand(count), side)
    report_call(f"CSR and its transpose of {count} entries", count, job)


if __name__ == "__main__":
    torch.set_default_device("cuda")
    report_takes_and_scatters(POWER)
    report_searches(POWER - 2)
    report_repeats(POWER)
    report_groups(POWER - 2)
    report_jobs(JOB_LEN)
