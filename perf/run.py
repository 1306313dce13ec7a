"""Runs the benchmarks, prints their tables, and writes figures.json and the plot cg.svg."""

import argparse
import contextlib
import itertools
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import plot
import tables

ROOT = Path(__file__).resolve().parent.parent
BY_CG = "1138_bus bcsstk14 bcsstk16 bcsstk18 bodyy6 fv1 msc01050 rajat01_signless".split()
SMALL_DEFINITE = "bcsstk03 bcsstm22 mesh3e1 nos1 nos7".split()
BY_BICGSTAB = ["add20", "jpwh_991"]
ELLIPTIC = ("poisson2d:100 poisson2d:316 poisson2d:1000 poisson2d:2000 poisson3d:46 poisson3d:100 "
            "poisson3d:160 jumps:100 anisotropic:1000").split()
MESHES = ["norne.mtx.gz", "copter2.mtx.gz"]
# What an iteration of CG moves for a row of five entries: the matrix, and 10 or 9 vectors.
BYTES_A_ROW = [("gpu cg", "`CudaGraph`, `automatic`", "`CsrView`", 5 * 12 + 4 + 80),
               ("poisson", "`SparseMatrix`, an iteration", "`SparseMatrix`", 5 * 10 + 72),
               ("poisson", "matrix-free, an iteration", "matrix-free", 72)]
TRIAD_BYTES = 24 * 2**27


def on_ranks(ranks):
    return ["mpiexec", "-n", ranks, "--bind-to", "none", "--use-hwthread-cpus"]


@contextlib.contextmanager
def busy_processes(places):
    """Keeps a process spinning on each of these sets of cores."""
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in places]
    try:
        for spinner, cores in zip(spinners, places):
            os.sched_setaffinity(spinner.pid, cores)
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


class Benchmarks:
    PARTS = ("solutions host-solutions choices cg host-cg crowded solvers swarm batches host-batches "
             "rivals launches programs applications patterns host-patterns quality ranks driven "
             "rank-iterations reproducible reading compiling").split()

    def __init__(self, given):
        self.given, self.figures, self.failures = given, {}, []
        self.timing = ["--seconds", given.seconds]
        self.sizes = ["--sides", given.sides, *self.timing]

    def add(self, table, row, column, value):
        self.figures.setdefault(table, {}).setdefault(row, {})[column] = value

    def output(self, program, *arguments, launcher=(), statuses=(0,)):
        """What a program prints. One that is missing is skipped, and one that fails is noted."""
        path = self.given.programs / program
        if not path.exists():
            self.add("skipped", path.name, "because", "it was not built")
            return ""
        print("running", path.name, *arguments, file=sys.stderr, flush=True)
        done = subprocess.run(list(map(str, [*launcher, path, *arguments])), text=True,
                              stdout=subprocess.PIPE, check=False)
        if done.returncode not in statuses:
            self.failures.append(f"{path.name} ended with status {done.returncode}")
            return ""
        return done.stdout

    def collect(self, *command, launcher=()):
        for line in self.output(*command, launcher=launcher).splitlines():
            if line.count("\t") == 3:
                *place, value = line.split("\t")
                try:
                    self.add(*place, float(value))
                except ValueError:
                    self.add(*place, value)

    def meshes(self):
        paths = [self.given.matrices.parent / "elliptic" / name for name in MESHES]
        for path in itertools.filterfalse(Path.exists, paths):
            self.add("skipped", path.name, "because", "it is not in ../elliptic from --matrices")
        return list(filter(Path.exists, paths))

    def solutions(self):
        self.collect("solution_benchmark", *ELLIPTIC, *self.meshes(), *self.timing)

    def host_solutions(self):
        problems = ["poisson2d:1000", "poisson3d:100"]
        self.collect("solution_benchmark", "--on", "host", *problems, *self.timing)
        self.collect("hypre_benchmark", *problems, launcher=on_ranks(len(os.sched_getaffinity(0))))

    def files(self, names):
        for name in names:
            if found := sorted(self.given.matrices.glob(name + ".mtx*")):
                yield found[0]
            else:
                self.add("skipped", name, "because", "it is not in the folder of --matrices")

    def choices(self):
        with tempfile.TemporaryDirectory() as folder:
            for matrix in [*ELLIPTIC, *self.meshes(), *self.files(BY_CG + SMALL_DEFINITE)]:
                if matrix in ELLIPTIC and not matrix.startswith("poisson"):
                    file = Path(folder) / f"{matrix}.mtx"
                    self.output("write_problem", matrix, file)
                    matrix = file
                self.choose(matrix, Path(matrix).name.split(".")[0])

    def choose(self, matrix, row):
        times = {}
        for name in ("auto", "none", "jacobi", "block-jacobi", "chebyshev", "multigrid"):
            # Rounding keeps msc01050 from 1e-8 with a random b.
            rhs = [] if row == "msc01050" else ["--rhs", "random"]
            if text := self.output("refrain", "solve", matrix, *rhs, "--json", "--precond", name,
                                   statuses=(0,) if name == "auto" else (0, 1)):
                solve = json.loads(text)
                if solve["status"] == "converged":
                    times[name] = 1e3 * (solve["setup_seconds"] + solve["solve_seconds"])
                self.add("choices", row, name, times.get(name, solve["status"]))
        if (chosen := times.pop("auto", None)) and times:
            self.add("choices", row, "auto over the best", chosen / min(times.values()))

    def cg(self):
        self.collect("cg_benchmark", "--only", "gpu", *self.sizes)

    def host_cg(self):
        self.collect("cg_benchmark", "--only", "host", *self.sizes)

    def crowded(self):
        matrix = next(self.files(["bcsstk18"]), None)
        if matrix is None:
            return
        cores = os.sched_getaffinity(0)
        loads = {"idle": [], "one busy process": [cores],
                 "two on every core": [{core} for core in cores] * 2}
        for name, threads in {"one thread": ["env", "OMP_NUM_THREADS=1"], "default": []}.items():
            residuals = set()
            for load, places in loads.items():
                with busy_processes(places):
                    texts = [self.output("refrain", "solve", matrix, "--rhs", "random",
                                         "--backend", "openmp", "--precond", "jacobi", "--json",
                                         launcher=threads) for _ in range(5)]
                if all(texts):
                    solves = list(map(json.loads, texts))
                    residuals |= {solve["relative_residual"] for solve in solves}
                    self.add("crowded", name, load,
                             1e3 * statistics.median(solve["solve_seconds"] for solve in solves))
            if len(residuals) > 1:
                self.failures.append(f"other processes changed the bits of a solve on {name}")

    def rivals(self):
        self.collect("kokkos_benchmark", self.given.seconds, *self.given.sides.split(","))
        for script, problem in itertools.product(["in_jax.py", "in_cupy.py"], ["cg", "swarm"]):
            self.collect(ROOT / "perf/rivals" / script, problem, *self.sizes,
                         launcher=[sys.executable, "-B"])

    def solvers(self):
        files = [word for flag, names in (("--cg", BY_CG), ("--bicgstab", BY_BICGSTAB))
                 for file in self.files(names) for word in (flag, file)]
        self.collect("solver_benchmark", *self.sizes, "--scattered", 1_000_000, *files)

    def reproducible(self):
        problems = ["poisson2d:32", "poisson2d:100", "poisson2d:316", "poisson2d:1000",
                    *self.files(["bcsstk18"])]
        for backend, kind in itertools.product(["cuda", "openmp"], ["ordinary", "reproducible"]):
            self.collect(f"{kind}_{backend}_benchmark", *problems, *self.timing)
        times = self.figures.get("reproducible", {})
        for where in ("fused", "graph", "OpenMP"):
            for problem, time_with in times.get(f"{where}, with", {}).items():
                if without := times.get(f"{where}, without", {}).get(problem):
                    self.add("reproducible ratios", where, problem, time_with / without)
        for problem, bits in self.figures.get("reproducible bits", {}).items():
            if len(set(bits.values())) > 1:
                self.failures.append(f"REFRAIN_REPRODUCIBLE left backends apart on {problem}")

    def swarm(self):
        self.collect("swarm_benchmark", *self.timing)

    def batches(self):
        self.collect("batch_benchmark", *self.timing)
        self.collect(ROOT / "perf/rivals/batches_in_jax.py", self.given.seconds,
                     launcher=[sys.executable, "-B"])

    def host_batches(self):
        self.collect("batch_benchmark", "--on", "host", "--systems", 2000, "--swarms", 200, *self.timing)

    def launches(self):
        self.collect("launch_benchmark", *self.timing)

    def programs(self):
        self.collect("program_benchmark", "--seconds", self.given.seconds / 5)

    def applications(self):
        self.collect("application_benchmark", self.given.seconds)

    def patterns(self):
        self.collect("pattern_benchmark", "--parts", "gpu,nested,loops", *self.timing)

    def host_patterns(self):
        self.collect("pattern_benchmark", "--parts", "host")

    def quality(self):
        self.collect("swarm_quality")

    def ranks(self):
        cores = len(os.sched_getaffinity(0))
        for ranks in sorted({2**power for power in range(cores.bit_length())} | {cores}):
            self.collect("rank_benchmark", *([] if ranks == cores else ["--rounds", 0]),
                         launcher=on_ranks(ranks))

    def driven(self):
        backends = json.loads(self.output("refrain", "info", "--json") or "{}").get("backends", [])
        if not any(one["name"] == "cuda-graph" and one["available"] for one in backends):
            self.add("skipped", "driven", "because", "there is no GPU")
            return
        ways = {"without MPI": ("refrain", []), "one rank": ("refrain-mpi", []),
                "two ranks on one GPU": ("refrain-mpi", ["mpiexec", "-n", 2])}
        alone = {}
        for way, (program, launcher) in ways.items():
            for matrix in ("poisson2d:100", "poisson2d:1000", "poisson3d:200"):
                text = self.output(program, "solve", matrix, "--rtol", 1e-12, "--json",
                                   "--precond", "jacobi", launcher=launcher)
                if text:
                    solve = json.loads(text)
                    rows, each = str(solve["rows"]), 1e6 * solve["solve_seconds"] / solve["iterations"]
                    if program == "refrain":
                        alone[rows] = each
                    elif rows in alone:
                        self.add("driven", way, rows, each - alone[rows])

    def rank_iterations(self):
        for matrix in ("poisson2d:316", "poisson2d:1000", "poisson3d:100"):
            for ranks in (1, 2, 4, 8, 16):
                if text := self.output("refrain-mpi", "solve", matrix, "--rhs", "random", "--json",
                                       "--backend", "openmp", "--precond", "multigrid",
                                       launcher=[*on_ranks(ranks), "--oversubscribe"]):
                    self.add("rank iterations", matrix, str(ranks), json.loads(text)["iterations"])

    def reading(self):
        self.collect("reader_benchmark")

    def compiling(self):
        folders = [ROOT / "include", *ROOT.glob("[ac]*/include"), *ROOT.glob("backends/*/include")]
        common = ["-std=c++20", "-O3", *(f"-I{folder}" for folder in folders), "-c", "-o", os.devnull]
        flags = {"g++": ["-DREFRAIN_DETAIL_DEFAULT_SPACE=OpenMP"],
                 "nvcc": ["-DREFRAIN_DETAIL_DEFAULT_SPACE=CudaGraph", "-DREFRAIN_HAS_CUDA", "-x", "cu",
                          "-arch=sm_90", "--extended-lambda", "--expt-relaxed-constexpr"]}
        for name, compiler in itertools.product(["first_kernel", "own_loop", "solve", "multigrid"],
                                                filter(shutil.which, flags)):
            start = time.perf_counter()
            subprocess.run([compiler, *common, *flags[compiler], ROOT / f"examples/{name}.cpp"],
                           check=True)
            self.add("compiling", compiler, f"{name}.cpp", time.perf_counter() - start)

    def check_residuals(self):
        """Every CG, in whatever program, must end where the first did."""
        first = {}
        for name, residuals in self.figures.get("cg residual", {}).items():
            for rows, residual in residuals.items():
                if not math.isclose(residual, first.setdefault(rows, residual), rel_tol=1e-6):
                    self.failures.append(f"{name} ended at a residual of {residual} on {rows} rows, "
                                         f"but the first CG at {first[rows]}")

    def derive_bandwidth(self):
        triad = self.figures.get("cuda patterns", {}).get("triad")
        for table, row, name, size in BYTES_A_ROW:
            times = self.figures.get(table, {}).get(row)
            if triad and times:
                rows = max(times, key=int)
                speed = size * int(rows) / times[rows]
                self.add("bandwidth", name, "Bytes a row", size)
                self.add("bandwidth", name, "TB/s", speed / 1e6)
                self.add("bandwidth", name, "% of a triad's",
                         100 * speed * triad["Baseline"] / TRIAD_BYTES)


def main():
    parser = argparse.ArgumentParser(prog="./dev perf", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help="any of " + ", ".join(Benchmarks.PARTS) + " (default: all)")
    parser.add_argument("--sides", default="32,100,316,1000,4000", help="of the Poisson grids")
    parser.add_argument("--seconds", default=0.3, type=float, help="to time each figure for")
    parser.add_argument("--matrices", type=Path, help="(default: $REFRAIN_TEST_DATA/matrices)",
                        default=Path(os.environ.get("REFRAIN_TEST_DATA", ".")) / "matrices")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin", help="their folder")
    parser.add_argument("--out", type=Path, default=ROOT / "build/figures", help="the files' folder")
    given = parser.parse_args()
    for part in set(given.parts) - set(Benchmarks.PARTS):
        parser.error(f"there is no part {part}; they are " + ", ".join(Benchmarks.PARTS))
    given.programs = given.programs.resolve()
    given.out.mkdir(parents=True, exist_ok=True)

    benchmarks = Benchmarks(given)
    figures = benchmarks.figures
    for part in sorted(set(given.parts or Benchmarks.PARTS), key=Benchmarks.PARTS.index):
        getattr(benchmarks, part.replace("-", "_"))()
        benchmarks.derive_bandwidth()
        (given.out / "figures.json").write_text(json.dumps(figures, indent=1) + "\n")
    benchmarks.check_residuals()
    if "gpu" in figures.get("machine", {}) and "gpu cg" in figures:
        gpu = figures["machine"]["gpu"]["is"].split(",")[0]
        (given.out / "cg.svg").write_text(plot.svg(figures["gpu cg"] | figures.get("poisson", {}), gpu))
    print(tables.markdown(figures))
    print("The files are in", given.out)
    sys.exit("\n".join(benchmarks.failures) or None)


if __name__ == "__main__":
    main()
