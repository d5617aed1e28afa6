"""PyTorch's rates for the work that wycl-bench times, as `PyTorch<TAB>work<TAB>GB/s`."""

import itertools
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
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
SCANS: list[tuple[list[int], int]] = [
    *[([16384, 16384], axis) for axis in (1, 0)],
    *[(shape, 1) for shape in ([4096, 50257], [1 << 22, 64], [1 << 26, 4], [4, 1 << 26])],
    *[(shape, 0) for shape in ([1 << 22, 4], [2160, 3840])],
]
TOPS: list[tuple[int, list[int]]] = [
    (40, [4096, 50257]),
    (8, [1 << 20, 256]),
    (2, [1 << 22, 64]),
    (40, [1, 151936]),
]
MEDIANS: list[tuple[list[int], int]] = [
    ([LEN], 0),
    ([4096, 50257], 1),
    ([1 << 22, 64], 1),
    ([31, 2160, 3840], 0),
]
OPERATORS: dict[str, Callable[[torch.Tensor, list[int]], torch.Tensor]] = {
    "sum": lambda x, axes: x.sum(axes),
    "max": lambda x, axes: x.amax(axes),
    "any": lambda x, axes: x.any(axes),
    "argmax": lambda x, axes: x.argmax(axes[0]),
    "var": lambda x, axes: x.var(axes, correction=0),
    "logsumexp": lambda x, axes: x.logsumexp(axes),
}
TYPES: dict[str, torch.dtype] = {
    "bool": torch.bool,
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}


def median_seconds(work: Callable[[], object], repeats: int) -> float:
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


def report_call(work: str, count: int, call: Callable[[], object]) -> None:
    """The rate is of four bytes for each of `count` elements."""
    print(f"PyTorch\t{work}\t{4 * count / median_seconds(call, repeats=8) / 1e9:.3f}")


def report(data: torch.Tensor, prefix: str, name: str, shape: list[int], axes: list[int]) -> None:
    x = data[: math.prod(shape)].view(shape)
    seconds = median_seconds(partial(OPERATORS[name], x, axes), repeats=16 if prefix else 64)
    print(f"PyTorch\t{prefix}{name} {shape} {axes}\t{4 * x.numel() / seconds / 1e9:.2f}")


def solve(side: int, steps: int) -> torch.Tensor:
    """The loop of the conjugate-gradient example."""
    r = torch.ones(side, side, device="cuda")
    x, p, rr = torch.zeros_like(r), r.clone(), r.sum()
    stencil = torch.tensor([[[[0.0, -1, 0], [-1, 4, -1], [0, -1, 0]]]], device="cuda")
    for _ in range(steps):
        ap = torch.nn.functional.conv2d(p[None], stencil, padding=1)[0]
        alpha = rr / torch.dot(p.view(-1), ap.view(-1))
        x.addcmul_(alpha, p)
        r.addcmul_(alpha, ap, value=-1)
        next_rr = torch.dot(r.view(-1), r.view(-1))
        p, rr = torch.addcmul(r, next_rr / rr, p), next_rr
    return x


def on_next(
    work: Callable[[torch.Tensor], torch.Tensor], parts: Iterator[torch.Tensor]
) -> torch.Tensor:
    return work(next(parts))


def report_calls(data: torch.Tensor) -> None:
    def line(work: str, amount: float, call: Callable[[], torch.Tensor], repeats: int) -> None:
        print(f"PyTorch\t{work}\t{amount / median_seconds(call, repeats) / 1e9:.4f}")

    for power in range(12, 29, 2):
        parts = itertools.cycle(data[: 16 << power].split(1 << power))
        repeats = 64 if power == 28 else 256
        for name, work in (("sum", torch.sum), ("argmax", torch.argmax)):
            line(f"{name} 2^{power}", 4 << power, partial(on_next, work, parts), repeats)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for part in itertools.islice(parts, repeats):
                part.sum()
        rate = repeats * (4 << power) / median_seconds(graph.replay, 1) / 1e9
        print(f"CUDA graph\tplanned sum 2^{power}\t{rate:.4f}")
    for name in ("f32", "u8"):
        x, y = (torch.empty_like(data).view(TYPES[name]) for _ in range(2))
        line(f"fill {name}", x.nbytes, partial(x.fill_, 3), 64)
        line(f"copy {name}", x.nbytes, partial(y.copy_, x), 64)
    line("solver steps a millisecond", 500e6, partial(solve, 256, 500), 1)


def report_scans(data: torch.Tensor) -> None:
    for shape, axis in SCANS:
        x = data[: math.prod(shape)].view(shape)
        # Some take most of a second, and those are timed one by one.
        repeats = 1 if 4 in shape else 16
        seconds = median_seconds(partial(torch.cumsum, x, axis), repeats)
        print(f"PyTorch\tcumsum {shape} {axis}\t{x.nbytes / seconds / 1e9:.2f}")


def report_ordered(work: str, x: torch.Tensor, call: Callable[[torch.Tensor], object]) -> None:
    seconds = median_seconds(partial(call, x), repeats=64 if x.nbytes < 1 << 27 else 8)
    print(f"PyTorch\t{work}\t{x.nbytes / seconds / 1e9:.3f}")


def report_orders(data: torch.Tensor) -> None:
    def shaped(shape: list[int]) -> torch.Tensor:
        return data[: math.prod(shape)].view(shape)

    if "sorts" in sys.argv:
        for shape in ([1 << 20, 64], [4096, 50257]):
            report_ordered(f"argsort {shape}", shaped(shape), partial(torch.argsort, stable=True))
        report_ordered("sort of 2^22 f16", data[: 1 << 22].half(), torch.sort)
    for k, shape in TOPS if "tops" in sys.argv else []:
        report_ordered(f"top {k} of {shape}", shaped(shape), partial(torch.topk, k=k))
    for shape, axis in MEDIANS if "medians" in sys.argv else []:
        # With an axis, PyTorch gives each line to one block, which is far slower on one line.
        median = partial(torch.median, dim=axis) if len(shape) > 1 else torch.median
        report_ordered(f"median {shape} {axis}", shaped(shape), median)


def sum_by_key(x: torch.Tensor, keys: torch.Tensor, groups: int) -> torch.Tensor:
    return x.new_zeros(groups, *x.shape[1:]).index_add_(0, keys, x)


def sum_by_group(keys: torch.Tensor, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    groups, inverse = keys.unique(return_inverse=True)
    return groups, sum_by_key(x, inverse, len(groups))


def report_keyed(data: torch.Tensor) -> None:
    def line(work: str, size: int, call: Callable[[], object], rival: str = "PyTorch") -> None:
        print(f"{rival}\t{work}\t{size / median_seconds(call, repeats=8) / 1e9:.3f}")

    def keys(count: int, groups: int) -> torch.Tensor:
        return torch.randint(groups, [count], dtype=torch.int32, device="cuda")

    x = data[: 1 << 26]
    for groups in (16, 1024, 1 << 20):
        call = partial(sum_by_key, x, keys(len(x), groups), groups)
        line(f"f32 sums by {groups} keys", 2 * x.nbytes, call)
    torch.use_deterministic_algorithms(True)
    line(f"f32 sums by {groups} keys", 2 * x.nbytes, call, "repeatable")
    torch.use_deterministic_algorithms(False)
    points = x.view(-1, 16)
    line("sums of rows by 32 keys", x.nbytes, partial(sum_by_key, points, keys(1 << 22, 32), 32))


def report_compiled(data: torch.Tensor) -> None:
    """By itself PyTorch makes several passes for a logsumexp, and its compiler joins them."""
    shape = [4096, 50257]
    x = data[: math.prod(shape)].view(shape)
    seconds = median_seconds(partial(torch.compile(OPERATORS["logsumexp"]), x, [1]), repeats=64)
    print(f"torch.compile\tlogsumexp {shape} [1]\t{x.nbytes / seconds / 1e9:.2f}")


def main() -> None:
    print(f"PyTorch {torch.__version__}", file=sys.stderr)
    data = torch.rand(LEN, device="cuda")
    if "calls" in sys.argv:
        report_calls(data)
    if "scans" in sys.argv:
        report_scans(data)
    report_orders(data)
    if "keyed" in sys.argv:
        report_keyed(data)
    if "axes" in sys.argv:
        report_compiled(data)
    for shape, axes in SHAPES if "axes" in sys.argv else []:
        for name in ("sum", "argmax", "var", "logsumexp"):
            if name != "argmax" or len(axes) == 1:
                report(data, "", name, shape, axes)
    if "lengths" in sys.argv:
        around = {(1 << power) + step for power in range(1, 28) for step in (-1, 0, 1)}
        for length in sorted(around - {1, (1 << 27) + 1}):
            for axis in (1, 0):
                for name in ("sum", "argmax"):
                    report(data, "sweep ", name, [LEN // length, length], [axis])


if __name__ == "__main__":
    main()
