"""Figures as Markdown. `figures[table][row][column]` is a number or a text."""

import itertools

TITLES = {
    "machine": "What ran the benchmarks",
    "gpu solutions": "CG with multigrid to 1e-8 on a GPU: milliseconds",
    "host solutions": "The same on the host",
    "choices": "`refrain solve` with each `--precond`, set-up included: milliseconds",
    "gpu cg": "CG on a GPU, by rows: microseconds an iteration of a whole solve",
    "host cg": "CG on the host, by rows: microseconds an iteration of a whole solve",
    "crowded": "Jacobi CG on bcsstk18 beside other processes: milliseconds a solve",
    "poisson": "CG on Poisson's pattern, by rows: microseconds",
    "methods": "MINRES and GMRES on 2-D Poisson, by rows: microseconds an iteration of a whole solve",
    "bandwidth": "Memory bandwidth at the largest size",
    "matrices": "Solvers with Jacobi: microseconds",
    "preconditioners": "Milliseconds to 1e-8, and iterations",
    "reproducible": "Jacobi CG with `REFRAIN_REPRODUCIBLE` and without: microseconds an iteration",
    "reproducible ratios": "The one over the other",
    "swarm": "A swarm, by particles x dimensions: microseconds an iteration",
    "batches": "Batches on a GPU, by rows x systems: milliseconds",
    "batch checks": "Their mean iterations, or mean best value",
    "host batches": "Batches on the host: milliseconds",
    "quality": "A swarm's best values beside pagmo's",
    "cuda patterns": "Patterns on a GPU: microseconds",
    "openmp patterns": "Patterns on the host: microseconds",
    "loops": "Loops beside a wait per pass: microseconds a pass",
    "programs": "Programs in each form: microseconds a pass",
    "program plans": "What `plan` says of `automatic`",
    "applications": "Applications beside Kokkos: microseconds a time step",
    "temporaries": "Two kernels and a View between them, by its doubles: microseconds",
    "reruns": "One Euler step as a graph",
    "chain": "100 small kernels: microseconds a kernel",
    "changing chain": "The same, with every argument changing",
    "chain of 1": "One kernel a call, with a value changing",
    "chain of 3": "Three kernels a call",
    "chain of 10": "Ten kernels a call",
    "branches": "Four independent 20-microsecond kernels: microseconds a call",
    "ranks": "Jacobi CG over ranks: milliseconds an iteration",
    "rank costs": "Memory and messages, by ranks",
    "driven": "Jacobi CG on a GPU: microseconds that MPI adds to an iteration, by rows",
    "rank iterations": "Iterations of CG with a multigrid on each rank, by ranks",
    "reading": "Reading Matrix Market files",
    "compiling": "Compiling examples: seconds",
    "skipped": "Skipped",
}
# Their first row is a baseline, and the others show their speed-up over it.
RACES = ("gpu cg", "host cg", "crowded", "swarm", "chain", "changing chain", "chain of 1", "chain of 3",
         "chain of 10", "branches")


def number(value):
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def cell(figures, table, row, column):
    rows = figures[table]
    if column not in rows[row]:
        return ""
    value, first = rows[row][column], next(iter(rows))
    if table in RACES and row != first and column in rows[first]:
        return f"{number(value)} ({rows[first][column] / value:.2g}x)"
    if table == "preconditioners":
        return f"{number(value)} ({number(figures['their iterations'][row][column])})"
    return number(value)


def markdown(figures):
    lines = []
    for name, table in itertools.product(TITLES, figures):
        if table != name and not table.startswith(name + " beside "):
            continue
        columns = list(dict.fromkeys(column for row in figures[table].values() for column in row))
        heads = [f"{int(column):,}" if column.isdigit() else column for column in columns]
        lines += [TITLES[name], "", "| | " + " | ".join(heads) + " |",
                  "|---" * (len(columns) + 1) + "|"]
        for row in figures[table]:
            cells = [cell(figures, table, row, column) for column in columns]
            lines.append(f"| {row} | " + " | ".join(cells) + " |")
        lines.append("")
    return "\n".join(lines)
