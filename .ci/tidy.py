"""Runs clang-tidy on every file of a build: tidy.py BUILD_FOLDER JOBS.

clang cannot read nvcc's command lines, so each is cut down to its definitions and include paths,
and the file is read as the host side of CUDA, which includes the device code.
"""

import concurrent.futures
import json
import pathlib
import re
import shlex
import subprocess
import sys

# These see the library as its users do, as system headers. Most of clang-tidy's time goes on the
# library's templates, which it reads once more wherever the other tests instantiate them.
USERS = r"/(cli|examples|perf)/(\w+/)?\w+\.cpp$|_suite/(examples|own_plain)\.cpp$"


def preprocessor_flags(words):
    flags = []
    for word, following in zip(words, words[1:] + [""]):
        if word.startswith(("-D", "-I")) or word == "-fopenmp":
            flags.append(word)
        elif word.startswith("-isystem"):
            flags += ["-isystem", word.partition("=")[2] or following]
        elif word == "--options-file":
            flags += preprocessor_flags(shlex.split(pathlib.Path(following).read_text()))
    return flags


def cuda_flags(nvcc):
    toolkit = pathlib.Path(nvcc).resolve().parent.parent
    return ["-x", "cuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90", "-nocudalib",
            "-Wno-unknown-cuda-version", f"--cuda-path={toolkit}",
            "-isystem", str(toolkit / "include/cccl")]


def tidy_command(entry):
    words = [f"{entry['directory']}/{word}" if word.endswith(".rsp") else word
             for word in shlex.split(entry["command"])]
    flags = ["-std=c++20", *preprocessor_flags(words)]
    if re.search(USERS, entry["file"]):
        flags.append("--system-header-prefix=refrain/")
    if pathlib.Path(words[0]).name == "nvcc":
        flags += cuda_flags(words[0])
        if "/refrain_tests_suite/" in entry["file"]:  # CudaGraph has the kernels of Cuda too
            flags.append("-DALL_SPACES=refrain::OpenMP,refrain::CudaGraph")
    # These only instantiate, for another space, what instances/openmp.cpp and host_backends.cpp do.
    if re.search(r"/instances/(checked|cuda_\w+)\.cpp$|/cli/.*(cuda_backends|ranks/kokkos_backend)\.cpp$",
                 entry["file"]):
        flags += ["-Xclang", "-skip-function-bodies"]
    return ["clang-tidy-22", "--quiet", "--experimental-custom-checks", entry["file"], "--", *flags]


def main():
    build = pathlib.Path(sys.argv[1]).resolve()
    entries = json.loads((build / "compile_commands.json").read_text())
    # Each suite has its own copy of a source that includes the same tests. The first stands for all.
    unique = {}
    for entry in entries:
        if "/fast_math_tests_suite/" in entry["file"]:  # which has only some of the same tests
            continue
        unique.setdefault(pathlib.Path(entry["file"]).read_text(), entry)
    entries = sorted(unique.values(), key=lambda entry: "_suite/" not in entry["file"])
    commands = [tidy_command(entry) for entry in entries]
    failures = 0
    with concurrent.futures.ThreadPoolExecutor(int(sys.argv[2])) as pool:
        for result in pool.map(lambda command: subprocess.run(command, capture_output=True, text=True), commands):
            if result.returncode != 0:
                failures += 1
                print(result.stdout, result.stderr, flush=True)
    print(f"clang-tidy: {len(commands) - failures} of {len(commands)} files are clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
