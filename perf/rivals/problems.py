"""What the rivals in Python share with the benchmarks in C++: problems, timing and reporting."""

import argparse
import statistics
import sys
import time

try:
    import numpy as np
    import scipy.sparse
except ImportError:
    print("skipped", "JAX and CuPy", "because", "NumPy and SciPy are not installed", sep="\t")
    sys.exit()

# A global-best swarm on Rastrigin's function, with Refrain's defaults.
SWARMS = [(256, 2), (1024, 8), (1024, 32), (65536, 32)]
BOUND, INERTIA, PULL, REBOUND = 5.12, 0.7298, 1.49618, -0.1
CAP = 0.5 * 2 * BOUND


def arguments():
    parser = argparse.ArgumentParser()
    parser.add_argument("problem", choices=["cg", "swarm"])
    parser.add_argument("--sides", default="32,100,316,1000,4000",
                        type=lambda text: [int(side) for side in text.split(",")])
    parser.add_argument("--seconds", default=0.3, type=float)
    parser.add_argument("--iterations", default=1000, type=int, help="of a swarm")
    return parser.parse_args()


def report(table, row, column, value):
    print(table, row, column, value, sep="\t", flush=True)


def skip(what, reason):
    report("skipped", what, "because", reason)


def median_microseconds(seconds, work):
    """Over the calls that fill `seconds`, at least three, after one to compile and warm up."""
    work()
    times = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


class Poisson:
    """The same as `poisson_problem` in problems.hpp."""

    def __init__(self, side):
        self.rows = n = side * side
        self.iterations = 2 * side - 4 if side <= 32 else 40 if side >= 4000 else min(2 * side, 200)
        across = np.where(np.arange(1, n) % side == 0, 0.0, -1.0)
        self.a = scipy.sparse.diags([-1.0, across, 4.0, across, -1.0], [-side, -1, 0, 1, side],
                                    shape=(n, n), format="csr")
        self.a.eliminate_zeros()
        bits = np.arange(1, n + 1, dtype=np.uint64)
        for _ in range(3):
            bits *= np.uint64(0x9E3779B97F4A7C15)
            bits ^= bits >> np.uint64(32)
        self.b = (bits >> np.uint64(11)) * 2.0**-52 - 1

    def report(self, row, microseconds, x):
        report("gpu cg", row, self.rows, microseconds / self.iterations)
        report("cg residual", row, self.rows, np.linalg.norm(self.b - self.a @ x))


def rastrigin(xp, x):
    return (x * x + 10 * (1 - xp.cos(2 * np.pi * x))).sum(axis=-1)


def report_swarm(row, shape, microseconds, value, position):
    """The draws are not Refrain's, so the answer is checked against the function itself."""
    typical = shape[1] * (10 + BOUND**2 / 3)
    if not (np.isclose(value, rastrigin(np, position), atol=1e-9) and value < 0.75 * typical):
        raise RuntimeError(f"{row}: the swarm's best value, {value}, is wrong")
    report("swarm", row, f"{shape[0]} x {shape[1]}", microseconds)
