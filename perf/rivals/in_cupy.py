"""CuPy's own CG, and a particle swarm in its fused kernels that never waits for the GPU."""

import sys

import problems
from problems import BOUND, CAP, INERTIA, PULL, REBOUND

try:
    import cupy as cp
    import cupyx.scipy.sparse.linalg
except ImportError:
    sys.exit(problems.skip("CuPy", "it is not installed"))

move = cp.ElementwiseKernel(
    "T r1, T r2, T best, T leader", "T x, T v",
    f"""T step = {INERTIA} * v + {PULL} * r1 * (best - x) + {PULL} * r2 * (leader - x);
        step = min(max(step, -{CAP}), {CAP});
        const T inside = min(max(x + step, -{BOUND}), {BOUND});
        v = inside == x + step ? step : {REBOUND} * step;
        x = inside;""", "move")
evaluate = cp.ReductionKernel("T x", "T y", "x * x + 10 * (1 - cospi(2 * x))", "a + b", "y = a",
                              "0", "evaluate")
keep = cp.ElementwiseKernel("T x, T value, T best_value", "T best",
                            "if (value < best_value) best = x;", "keep")


def minimize(shape, iterations, random):
    x, v = (limit * (2 * random.random(shape) - 1) for limit in (BOUND, CAP))
    best, best_value = x.copy(), evaluate(x, axis=1, keepdims=True)
    r = cp.empty((2, *shape))
    r1, r2 = r
    for _ in range(iterations):
        random.random(r.shape, out=r)
        move(r1, r2, best, best.take(best_value.argmin(), axis=0), x, v)
        value = evaluate(x, axis=1, keepdims=True)
        keep(x, value, best_value, best)
        cp.minimum(value, best_value, out=best_value)
    return float(best_value.min()), best[best_value.argmin()].get()


def time_cg(given):
    for side in given.sides:
        problem = problems.Poisson(side)
        a, b = cupyx.scipy.sparse.csr_matrix(problem.a), cp.asarray(problem.b)

        def solve():
            x, _ = cupyx.scipy.sparse.linalg.cg(a, b, rtol=0, maxiter=problem.iterations)
            cp.cuda.get_current_stream().synchronize()
            return x
        problem.report("CuPy", problems.median_microseconds(given.seconds, solve), solve().get())


def time_swarm(given):
    random = cp.random.default_rng(1)
    for shape in problems.SWARMS:
        def run():
            return minimize(shape, given.iterations, random)
        time = problems.median_microseconds(given.seconds, run) / given.iterations
        problems.report_swarm("CuPy", shape, time, *run())


def main():
    given = problems.arguments()
    if not cp.cuda.is_available():
        return problems.skip("CuPy", "it finds no GPU")
    return time_cg(given) if given.problem == "cg" else time_swarm(given)


main()
