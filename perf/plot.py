"""CG's time against its rows, on logarithmic axes, as SVG."""

import math

# The rows of the table that are drawn, each with its label and colour.
LINES = {
    "CuPy": ("CuPy", "#9467bd"),
    "cuBLAS and cuSPARSE": ("cuBLAS and cuSPARSE", "#555555"),
    "Kokkos, Cuda": ("Kokkos", "#2ca02c"),
    "JAX": ("JAX", "#e69f00"),
    "a cooperative kernel": ("a hand-written kernel", "#56b4e9"),
    "`CudaGraph`, `automatic`": ("Refrain, CsrView", "#f08080"),
    "`SparseMatrix`, whole": ("Refrain, SparseMatrix", "#d62728"),
}
LEFT, RIGHT, TOP, BOTTOM = 60, 520, 40, 330


def text(x, y, words, anchor="middle", colour="#222"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def axis(values, start, end):
    """The place of a value, on an axis that just holds these; and the powers of ten on it."""
    low, high = math.log10(min(values)) - 0.1, math.log10(max(values)) + 0.1
    ticks = [10**power for power in range(math.ceil(low), math.floor(high) + 1)]
    return lambda value: start + (end - start) * (math.log10(value) - low) / (high - low), ticks


def svg(table, machine):
    lines = {name: {int(rows): time for rows, time in table[name].items()}
             for name in LINES if name in table}
    x, x_ticks = axis([rows for line in lines.values() for rows in line], LEFT, RIGHT)
    y, y_ticks = axis([time for line in lines.values() for time in line.values()], BOTTOM, TOP)
    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 380" width="700" '
             'font-family="sans-serif" font-size="13">',
             '<rect width="700" height="380" fill="white"/>',
             text(LEFT, 22, f"Microseconds an iteration of CG on 2-D Poisson, {machine}", "start"),
             text((LEFT + RIGHT) / 2, BOTTOM + 40, "rows")]
    for tick in x_ticks:
        parts += [f'<path d="M{x(tick):.0f} {TOP}V{BOTTOM}" stroke="#ddd"/>',
                  text(x(tick), BOTTOM + 18, f"{tick:,}")]
    for tick in y_ticks:
        parts += [f'<path d="M{LEFT} {y(tick):.0f}H{RIGHT}" stroke="#ddd"/>',
                  text(LEFT - 8, y(tick) + 4, f"{tick:,}", "end")]
    for place, (name, line) in enumerate(lines.items()):
        label, colour = LINES[name]
        points = " ".join(f"{x(rows):.1f},{y(time):.1f}" for rows, time in sorted(line.items()))
        parts += [f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>',
                  text(RIGHT + 14, TOP + 14 + 22 * place, label, "start", colour)]
    return "\n".join(parts + ["</svg>", ""])
