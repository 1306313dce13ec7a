"""CG and a particle swarm in JAX, each one compiled function with its loop inside."""

import os
import sys

import problems
from problems import BOUND, CAP, INERTIA, PULL, REBOUND

try:
    import jax
    import jax.numpy as jnp
    import numpy as np
except ImportError:
    sys.exit(problems.skip("JAX", "it is not installed"))

jax.config.update("jax_enable_x64", True)


def padded(a):
    """Slot k of every row side by side, which XLA fuses with its neighbours."""
    lengths = np.diff(a.indptr)
    slots = np.arange(lengths.max())[:, None]
    at = np.minimum(a.indptr[:-1] + slots, a.nnz - 1)
    return jnp.asarray(np.where(slots < lengths, a.data[at], 0)), jnp.asarray(a.indices[at])


@jax.jit
def cg(values, columns, b, limit):
    def iterate(state):
        x, r, p, rho, iteration = state
        q = sum(v * p.at[c].get(mode="promise_in_bounds", wrap_negative_indices=False)
                for v, c in zip(values, columns))
        alpha = rho / jnp.sum(p * q)
        x, r = x + alpha * p, r - alpha * q
        next_rho = jnp.sum(r * r)
        return x, r, r + next_rho / rho * p, next_rho, iteration + 1

    start = jnp.zeros_like(b), b, b, jnp.sum(b * b), 0
    return jax.lax.while_loop(lambda s: (s[3] > 0) & (s[4] < limit), iterate, start)[0]


def minimize(shape, iterations, key):
    def iterate(iteration, state):
        x, v, best, best_value = state
        r = jax.random.uniform(jax.random.fold_in(key, iteration), (2, *shape))
        leader = best[jnp.argmin(best_value)]
        v = jnp.clip(INERTIA * v + PULL * r[0] * (best - x) + PULL * r[1] * (leader - x), -CAP, CAP)
        inside = jnp.clip(x + v, -BOUND, BOUND)
        v = jnp.where(inside == x + v, v, REBOUND * v)
        value = problems.rastrigin(jnp, inside)
        better = value < best_value
        return inside, v, jnp.where(better[:, None], inside, best), jnp.minimum(value, best_value)

    x, v = jax.random.uniform(key, (2, *shape), minval=-1, maxval=1)
    start = BOUND * x, CAP * v, BOUND * x, problems.rastrigin(jnp, BOUND * x)
    _, _, best, best_value = jax.lax.fori_loop(0, iterations, iterate, start)
    return best_value.min(), best[best_value.argmin()]


def time_cg(given):
    for side in given.sides:
        problem = problems.Poisson(side)
        inputs = *padded(problem.a), jnp.asarray(problem.b), jnp.asarray(problem.iterations)
        time = problems.median_microseconds(given.seconds, lambda: cg(*inputs).block_until_ready())
        problem.report("JAX", time, np.asarray(cg(*inputs)))


def time_swarm(given):
    compiled, key = jax.jit(minimize, static_argnums=(0, 1)), jax.random.key(1)
    for shape in problems.SWARMS:
        def run():
            return jax.block_until_ready(compiled(shape, given.iterations, key))
        time = problems.median_microseconds(given.seconds, run) / given.iterations
        problems.report_swarm("JAX", shape, time, *jax.device_get(run()))


def main():
    given = problems.arguments()
    if given.problem == "cg":
        # XLA then keeps the loop in a CUDA graph. That speeds up small solves by a third, but
        # slows the swarm, whose loop has no test to wait for.
        os.environ.setdefault("XLA_FLAGS", "--xla_gpu_enable_command_buffer=+WHILE "
                                           "--xla_gpu_graph_min_graph_size=1")
    if jax.default_backend() != "gpu":
        return problems.skip("JAX", "it finds no GPU")
    return time_cg(given) if given.problem == "cg" else time_swarm(given)


if __name__ == "__main__":
    main()
