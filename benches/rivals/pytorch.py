"""PyTorch's rates for the work that wycl-bench times, as `PyTorch<TAB>work<TAB>GB/s`."""

import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import torch

LEN = 1 << 28
SHAPES: list[tuple[list[int], list[int]]] = [
    ([1 << 28], [0]),
    *[([16384, 16384], [axis]) for axis in (1, 0)],
    *[([1 << 26, 4], [axis]) for axis in (1, 0)],
    *[([89478485, 3], [axis]) for axis in (1, 0)],
    ([1 << 22, 64], [1]),
    *[([4, 1 << 26], [axis]) for axis in (1, 0)],
    ([4096, 50257], [1]),
    ([256, 1024, 1024], [1]),
    ([64, 256, 128, 128], [0, 2, 3]),
]
OPERATORS: dict[str, Callable[[torch.Tensor, list[int]], torch.Tensor]] = {
    "sum": lambda x, axes: x.sum(axes),
    "argmax": lambda x, axes: x.argmax(axes[0]),
    "var": lambda x, axes: x.var(axes, correction=0),
    "logsumexp": lambda x, axes: x.logsumexp(axes),
}


def median_seconds(work: Callable[[], torch.Tensor], repeats: int) -> float:
    work()
    rounds = []
    for _ in range(5):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) / repeats)
    return statistics.median(rounds)


def report(data: torch.Tensor, prefix: str, name: str, shape: list[int], axes: list[int]) -> None:
    x = data[: math.prod(shape)].view(shape)
    seconds = median_seconds(partial(OPERATORS[name], x, axes), repeats=16 if prefix else 64)
    print(f"PyTorch\t{prefix}{name} {shape} {axes}\t{4 * x.numel() / seconds / 1e9:.2f}")


def main() -> None:
    print(f"PyTorch {torch.__version__}", file=sys.stderr)
    data = torch.rand(LEN, device="cuda")
    for shape, axes in SHAPES:
        for name in OPERATORS:
            if name != "argmax" or len(axes) == 1:
                report(data, "", name, shape, axes)
    if "sweep" in sys.argv:
        around = {(1 << power) + step for power in range(1, 28) for step in (-1, 0, 1)}
        for length in sorted(around - {1, (1 << 27) + 1}):
            for axis in (1, 0):
                for name in ("sum", "argmax"):
                    report(data, "sweep ", name, [LEN // length, length], [axis])


if __name__ == "__main__":
    main()
