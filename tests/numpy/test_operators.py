"""Holds every operator of `wycl reduce` to NumPy. The arguments are the command that runs wycl."""

import math
import subprocess
import sys
import tempfile
import unittest
from fractions import Fraction
from pathlib import Path

import numpy as np

WYCL = sys.argv[1:]


def exactly(x, axis, divisor):
    def total(row):
        if not np.isfinite(row).all():
            return row.sum()
        return float(Fraction(math.fsum(row)) / divisor)

    return np.apply_along_axis(total, axis, x)


OPERATORS = {
    "sum": np.sum,
    "prod": np.prod,
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
    "any": np.any,
    "all": np.all,
    "argmax": np.argmax,
    "argmin": np.argmin,
    "var": np.var,
    "std": np.std,
    "norm1": lambda x, axis: np.linalg.norm(x, 1, axis),
    "norm2": lambda x, axis: np.linalg.norm(x, 2, axis),
    "logsumexp": np.logaddexp.reduce,
    "exact-sum": lambda x, axis: exactly(x, axis, 1),
    "exact-mean": lambda x, axis: exactly(x, axis, x.shape[axis]),
}


def rows():
    x = np.random.default_rng(1).uniform(0.99, 1.01, (6, 5000)).astype(np.float32)
    x[1, 4321] = np.nan
    x[2, 17] = np.inf
    x[3] = np.where(np.arange(5000) % 5, -np.inf, 0)
    x[4] = 0
    x[5, 1::2] *= -1.0001
    return x


class Operators(unittest.TestCase):
    def reduce(self, operator, x, axis):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            given, result = (Path(Path(folder).name, name) for name in ("x.npy", "result.npy"))
            np.save(given, x)
            arguments = ["reduce", operator, given, "--axis", str(axis), "-o", result]
            subprocess.run(WYCL + arguments, check=True, stderr=subprocess.DEVNULL)
            return np.load(result)

    def test_rows_and_columns(self):
        for operator, reference in OPERATORS.items():
            for x, axis in [(rows(), 1), (rows().T.copy(), 0)]:
                with self.subTest(operator=operator, axis=axis), np.errstate(all="ignore"):
                    expected = reference(x.astype(np.float64), axis)
                    # A sum's error goes with the magnitudes of its terms, which cancel in one row.
                    slack = {"sum": 5e-3, "mean": 1e-6}.get(operator, 0)
                    error = {"prod": 1e-4, "exact-sum": 6e-8, "exact-mean": 6e-8}.get(
                        operator, 4e-6
                    )
                    found = self.reduce(operator, x, axis)
                    np.testing.assert_allclose(found, expected, rtol=error, atol=slack)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
