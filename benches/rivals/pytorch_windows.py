"""PyTorch's rates for the suite `windows`, in the lines of `pytorch.py`."""

from functools import partial

import torch
from pytorch import report_call
from torch.nn import functional

POWER = 28
BATCH = 64
VOCABULARY = 128_256


def report_pools() -> None:
    for name, dtype in (("f32", torch.float32), ("f16", torch.float16)):
        x = torch.rand(BATCH, 64, 224, 224, dtype=dtype)
        for side, padding in ((2, 0), (3, 1)):
            peaks = partial(functional.max_pool2d, x, side, 2, padding)
            means = partial(functional.avg_pool2d, x, side, 2, padding, count_include_pad=False)
            for kind, call in (("max", peaks), ("mean", means)):
                report_call(
                    f"{side} x {side} {kind}-pool of {BATCH} pictures, {name}", x.numel(), call
                )


def top_p(chances: torch.Tensor) -> torch.Tensor:
    ordered, tokens = chances.sort(descending=True)
    kept = ordered.masked_fill(ordered.cumsum(-1) - ordered >= 0.9, 0)
    return tokens.gather(-1, kept.multinomial(1))


def report_draws() -> None:
    count = 1 << POWER
    report_call(f"2^{POWER} uniform", count, partial(torch.rand, count))
    report_call(f"2^{POWER} normal", count, partial(torch.randn, count))
    chances = (20 * torch.rand(BATCH, VOCABULARY)).softmax(-1)
    report_call(f"top-p of {BATCH} rows", chances.numel(), partial(top_p, chances))


if __name__ == "__main__":
    torch.set_default_device("cuda")
    report_pools()
    report_draws()
