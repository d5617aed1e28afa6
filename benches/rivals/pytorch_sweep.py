"""PyTorch's rates for the cases that `wycl-bench --list` gives on standard input.

The data is drawn as in `src/sweep/values.rs`, and the calls are timed as in `src/sweep/mod.rs`.
With `--compiled`, norms and softmaxes are also timed under `torch.compile`.
"""

import json
import math
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from pytorch import OPERATORS, TYPES, sum_by_group, sum_by_key
from torch.nn import functional

Call = Callable[[], object]

ROUND_SECONDS = 0.008
MOST_CALLS = 256
SLOW_SECONDS = 0.02
ORDERING_VERBS = ("Sort", "Top", "Median", "Search", "Histogram")


@dataclass
class Case:
    verb: str
    form: str
    dtype: torch.dtype
    shape: list[int]
    axes: list[int]
    count: int
    is_skewed: bool

    @staticmethod
    def parse(text: str) -> "Case":
        verb, form, type_name, *_, count, spread = text.split()
        shape, axes = (json.loads(part) for part in re.findall(r"\[.*?\]", text))
        return Case(verb, form, TYPES[type_name], shape, axes, int(count), spread == "skewed")

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def data(self) -> torch.Tensor:
        if self.dtype.is_floating_point:
            return torch.randn(self.shape, dtype=self.dtype)
        end = 2 if self.dtype == torch.bool else 100
        if self.verb in ORDERING_VERBS:
            end = min(torch.iinfo(self.dtype).max, 1 << 53)
        return torch.randint(end, self.shape, dtype=self.dtype)

    def keys(self, count: int, end: int) -> torch.Tensor:
        shares = torch.rand(count, dtype=torch.float64)
        spread = (end + 1) ** shares - 1 if self.is_skewed else shares * end
        return spread.int().clamp(max=end - 1)

    def sparse_keys(self, dtype: torch.dtype) -> torch.Tensor:
        values = torch.randint(min(torch.iinfo(dtype).max, 1 << 53), [self.count], dtype=dtype)
        return values[self.keys(self.size, self.count)]

    def offsets(self) -> torch.Tensor:
        count = self.size // self.count
        places = torch.arange(count + 1, dtype=torch.float64)
        places[1:-1] -= torch.rand(count - 1)
        return (self.size * (places / places[-1]) ** (4 if self.is_skewed else 1)).long()


def fold_by_key(x: torch.Tensor, keys: torch.Tensor, groups: int, name: str) -> torch.Tensor:
    return x.new_empty(groups, *x.shape[1:]).index_reduce_(0, keys, x, name, include_self=False)


def variance_by_key(x: torch.Tensor, keys: torch.Tensor, groups: int) -> torch.Tensor:
    counts = sum_by_key(torch.ones_like(x), keys, groups)
    means = sum_by_key(x, keys, groups) / counts
    return sum_by_key((x - means[keys]).square(), keys, groups) / counts


def by_key(case: Case, x: torch.Tensor) -> Call:
    keys = case.keys(case.shape[0], case.count)
    calls: dict[str, Call] = {
        "sum": partial(sum_by_key, x, keys, case.count),
        "mean": partial(fold_by_key, x, keys, case.count, "mean"),
        "max": partial(fold_by_key, x, keys, case.count, "amax"),
        "var": partial(variance_by_key, x, keys, case.count),
    }
    return calls.get(case.form) or partial(keys.to(case.dtype).bincount, minlength=case.count)


def window(case: Case, x: torch.Tensor) -> Call:
    if x.dim() == 1:
        roll = functional.max_pool1d if case.form == "max" else functional.avg_pool1d
        return partial(roll, x[None], case.count, 1)
    pool = functional.max_pool2d if case.form == "max" else functional.avg_pool2d
    return partial(pool, x, case.count, 2)


def normalising(case: Case, x: torch.Tensor) -> "partial[torch.Tensor]":
    if case.form.endswith("softmax"):
        return partial(getattr(torch, case.form), x, -1)
    rows = [x[0].clone() for _ in range(2 if case.form == "layer_norm" else 1)]
    return partial(getattr(functional, case.form), x, case.shape[1:], *rows, eps=1e-5)


def call_of(case: Case) -> Call:
    """The usual way to do the work in PyTorch."""
    x, axis, count, rows = case.data(), case.axes[0], case.count, case.shape[0]
    match case.verb, case.form:
        case "Reduce", name:
            return partial(OPERATORS[name], x, case.axes)
        case "Segments", name:
            return partial(torch.segment_reduce, x, name, offsets=case.offsets(), unsafe=True)
        case "Scan", name:
            return partial(x.cumsum if name == "sum" else x.logcumsumexp, axis)
        case "Select", form:
            keeps = torch.rand(case.size) < count / 1000
            return partial(x.masked_select, keeps) if form == "values" else keeps.nonzero
        case "Sort", form:
            return partial(x.argsort if form == "indices" else x.sort, dim=axis)
        case "Top", _:
            return partial(x.topk, count, axis)
        case "Median", _:
            # With an axis, PyTorch gives each line to one block, which is far slower on one line.
            return partial(x.median, axis) if x.dim() > 1 else x.median
        case "Quantiles", _:
            return partial(
                x.quantile, torch.arange(1, count + 1, dtype=x.dtype) / (count + 1), axis
            )
        case "Unique", form:
            wanted = {"return_counts": form == "counts", "return_inverse": form == "inverse"}
            return partial(case.sparse_keys(x.dtype).unique, **wanted)
        case "ByKey", _:
            return by_key(case, x)
        case "ByRuns", _:
            keys = torch.repeat_interleave(case.offsets().diff()).to(x.dtype)
            return partial(keys.unique_consecutive, return_counts=True)
        case "GroupBy", _:
            return partial(sum_by_group, case.sparse_keys(torch.int64), x)
        case "Histogram", _ if x.is_floating_point():
            return partial(x.histc, count, -4, 4)
        case "Histogram", _:
            return partial(x.bincount, minlength=count)
        case "Take", "along":
            return partial(x.gather, 1, case.keys(case.size, case.shape[1]).long().view(x.shape))
        case "Take", _:
            return partial(x.index_select, 0, case.keys(rows, rows))
        case "Scatter", "rows":
            return partial(torch.zeros_like(x).index_copy_, 0, torch.randperm(rows), x)
        case "Scatter", form:
            places = case.keys(rows, rows).long() if form == "flat" else torch.randperm(rows)
            return partial(torch.zeros_like(x).scatter_, 0, places, x)
        case "Search", "places":
            return partial(torch.searchsorted, x[:count].sort().values, x)
        case "Search", _:
            return partial(torch.isin, x, x[:count])
        case "Repeat", _:
            counts = case.offsets().diff().int()
            return partial(x[: len(counts)].repeat_interleave, counts, output_size=case.size)
        case "Window", _:
            return window(case, x)
        case "Random", "integers":
            return partial(torch.randint, rows, case.shape, device=x.device)
        case "Random", form:
            draws = {"uniform": torch.rand, "normal": torch.randn, "permutation": torch.randperm}
            return partial(draws[form], rows, device=x.device)
        case "Sample", _:
            return partial(x.relu().multinomial, count, True)
        case _:
            return normalising(case, x)


def round_seconds(call: Call, calls: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def seconds_of(call: Call) -> float:
    call()
    one = round_seconds(call, 1)
    if one > SLOW_SECONDS:
        return one
    calls = int(min(max(ROUND_SECONDS / round_seconds(call, 4), 2), MOST_CALLS))
    return statistics.median(round_seconds(call, calls) for _ in range(3))


def report(text: str) -> None:
    case = Case.parse(text)
    # A default device would cost each timed call some microseconds.
    with torch.device("cuda"):
        calls = {"PyTorch": call_of(case)}
        if case.verb == "Normalise" and "--compiled" in sys.argv:
            torch.compiler.reset()
            plain = normalising(case, case.data())
            compiled = torch.compile(lambda *a, f=plain.func, **k: f(*a, **k), dynamic=False)
            calls["torch.compile"] = partial(compiled, *plain.args, **plain.keywords)
    for rival, call in calls.items():
        print(f"{rival}\t{text}\t{case.size * case.dtype.itemsize / seconds_of(call) / 1e9:.5f}")


if __name__ == "__main__":
    for line in map(str.strip, sys.stdin):
        try:
            report(line)
        except RuntimeError as refusal:
            print(f"{line}: {refusal}", file=sys.stderr)
