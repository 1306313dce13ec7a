"""The batches of ../batches.cpp under JAX's vmap: batches_in_jax.py SECONDS [SYSTEMS SWARMS]."""

import os
import sys

import problems

# XLA then keeps a loop in a CUDA graph.
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_enable_command_buffer=+WHILE "
                                   "--xla_gpu_graph_min_graph_size=1")
try:
    import jax
    import jax.numpy as jnp
except ImportError:
    sys.exit(problems.skip("JAX", "it is not installed"))

from in_jax import minimize

STEPS = [(0, -1), (-1, 0), (1, 0), (0, 1)]


def draw(system, key):
    bits = system * jnp.uint32(0x9E3779B9) + jnp.uint32(key) * jnp.uint32(0x7FEB352D) + 1
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35):
        bits = (bits ^ bits >> shift) * jnp.uint32(factor)
    return (bits ^ bits >> 16) * 2.0**-32


def diffusion(nx, ny, windy, system):
    """A system's diagonal, its four neighbours' values and columns, and b."""
    i = jnp.arange(nx * ny)
    x, y = i % nx, i // nx
    diagonal, values, columns = 10.0**(-4 * draw(system, 1)), [], []
    for dx, dy in STEPS:
        wind = windy * (2 * draw(system, 2 + abs(dy)) - 1)
        place = draw(system, 8 + 4 * ((y + max(dy, 0)) * (nx + 1) + x + max(dx, 0)) + abs(dy))
        link = 10.0**(3 * draw(system, 0) * (place - 0.5)) + jnp.maximum(-(dx + dy) * wind, 0)
        inside = (0 <= x + dx) & (x + dx < nx) & (0 <= y + dy) & (y + dy < ny)
        diagonal += link
        values.append(jnp.where(inside, -link, 0))
        columns.append(jnp.where(inside, i + dx + dy * nx, i))
    return (diagonal, values), columns, 2 * draw(system, 10 + 4 * (y * (nx + 1) + x)) - 1


def times(a, columns, v):
    return a[0] * v + sum(value * v.at[column].get(mode="promise_in_bounds", wrap_negative_indices=False)
                          for value, column in zip(a[1], columns))


def until_small(b, iterate, *start):
    """Gives x and the count. A state begins with x and r."""
    limit = 1e-16 * jnp.sum(b * b)

    def counted(carry):
        state = iterate(*carry[0])
        return state, jnp.sum(state[1] * state[1]), carry[2] + 1

    last = jax.lax.while_loop(lambda carry: (carry[1] > limit) & (carry[2] < 2000), counted,
                              ((0 * b, b, *start), jnp.sum(b * b), 0))
    return last[0][0], last[2]


def cg(a, columns, b):
    def iterate(x, r, p, rho):
        q = times(a, columns, p)
        alpha = rho / jnp.sum(p * q)
        r -= alpha * q
        next_rho = jnp.sum(r * m * r)
        return x + alpha * p, r, m * r + next_rho / rho * p, next_rho

    m = 1 / a[0]
    return until_small(b, iterate, m * b, jnp.sum(b * m * b))


def bicgstab(a, columns, b):
    def iterate(x, r, p, rho):
        v = times(a, columns, m * p)
        alpha = rho / jnp.sum(b * v)
        s = r - alpha * v
        t = times(a, columns, m * s)
        omega = jnp.sum(t * s) / jnp.sum(t * t)
        r = s - omega * t
        next_rho = jnp.sum(b * r)
        beta = next_rho / rho * alpha / omega
        return x + m * (alpha * p + omega * s), r, r + beta * (p - omega * v), next_rho

    m = 1 / a[0]
    return until_small(b, iterate, b, jnp.sum(b * b))


def show(row, column, seconds, work, mean):
    time = problems.median_microseconds(seconds, lambda: jax.block_until_ready(work()))
    problems.report("batches", row + ", JAX's `vmap`", column, time / 1000)
    problems.report("batch checks", row + ", JAX's `vmap`", column, float(mean))


def main(seconds, systems=10_000, swarms=1000):
    for nx, ny in (8, 4), (16, 16), (32, 32):
        for row, method in ("CG", cg), ("BiCGStab", bicgstab):
            a, columns, b = jax.jit(jax.vmap(lambda s: diffusion(nx, ny, method is bicgstab, s),
                                             out_axes=(0, None, 0)))(jnp.arange(systems, dtype=jnp.uint32))
            solve = jax.jit(jax.vmap(method, (0, None, 0)))
            x, counts = solve(a, columns, b)
            r = b - jax.jit(jax.vmap(times, (0, None, 0)))(a, columns, x)
            if not jnp.all(jnp.sum(r * r, 1) <= 4e-16 * jnp.sum(b * b, 1)):
                raise RuntimeError(f"{row} has left a system of {nx * ny} rows unsolved")
            show(row, f"{nx * ny} x {int(systems)}", seconds, lambda: solve(a, columns, b), counts.mean())
    keys = jax.random.split(jax.random.key(1), int(swarms))
    fly = jax.jit(jax.vmap(lambda key: minimize((64, 8), 500, key)))
    show("swarm", f"{int(swarms)} swarms", seconds, lambda: fly(keys), fly(keys)[0].mean())


if jax.default_backend() == "gpu":
    main(*map(float, sys.argv[1:]))
else:
    problems.skip("JAX", "it finds no GPU")
