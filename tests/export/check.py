#!/usr/bin/env python3
"""Exports one instance of each case on each API, compiles it as its heading says, and runs it.

A program must exit with 0, or with 1 if its case is an xfail or is in failing/ beside this script.
That folder is always added to the paths. With --stand-in there is no GPU: every program is
compiled, and those that the stand-in driver has the functions for are run on it.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

FAILING = Path(__file__).resolve().parent / "failing"
NOT_RUNNABLE = {"unsupported", "missing"}
# An xfail of any other type, such as a race, may well pass on the hardware.
VISIBLE_FAILURES = {"mismatch", "cuda_error"}
FACTS = "facts.json"
RUN_SECONDS = 60
STAND_IN_SETTINGS = {"STAND_IN_DEVICES": "2", "STAND_IN_VIRTUAL_MEMORY": "1"}
MUST_PASS = (0,)
MUST_FAIL = (1,)
# The functions to plant a bug in, the code that they then return, and what the program must say.
BUGS = [
    (r"WRITES\((cu\w+)\(", 0, "without writing"),
    (r"CHECK_RETURNS\((?:WRITES\()?(cu\w+)\(.*\), ANY_ERROR\);", 801, "(801)"),
]
OUTCOMES: dict[tuple[int, ...], str] = {MUST_PASS: "passed", MUST_FAIL: "failed as they must"}


@dataclass(frozen=True)
class Options:
    cuspec: str
    paths: list[str]
    nvcc: str
    stand_in: Path | None
    jobs: int
    keep: Path | None


@dataclass(frozen=True)
class Instance:
    id: str
    file: str
    verdict: str

    def axis(self, name: str) -> str:
        found = re.search(rf"[\[,]{name}=([^,\]]*)", self.id)
        return found[1] if found else ""


@dataclass(frozen=True)
class Program:
    instance: Instance
    statuses: tuple[int, ...]
    folder: Path


def execute(command: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
    )


def verdicts(options: Options, arguments: list[str]) -> list[Instance]:
    """Runs the instances whose version of CUDA is the compiler's."""
    version = re.search(r"release (\d+)", execute([*shlex.split(options.nvcc), "--version"]).stdout)
    arguments = [*arguments, f"cuda={version[1] if version else 13}"]
    backend = "model" if options.stand_in else "gpu"
    with tempfile.TemporaryDirectory() as out:
        run = execute([options.cuspec, "run", "--backend", backend, "--out", out, *arguments])
        results = Path(out, "results.json")
        if run.returncode in (2, 3) or not results.exists():
            sys.exit(f"cuspec could not run {shlex.join(arguments)}:\n{run.stdout}{run.stderr}")
        return [
            Instance(r["id"], r["file"], r["verdict"])
            for r in json.loads(results.read_text())["records"]
        ]


def choose(instances: list[Instance]) -> list[Instance]:
    """One instance of each case on each API: an xfail if there is one. The axes take turns."""
    cases: defaultdict[str, defaultdict[str, list[Instance]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for instance in instances:
        if instance.verdict not in NOT_RUNNABLE:
            cases[instance.id.partition("[")[0]][instance.axis("api")].append(instance)
    chosen = []
    for case_number, apis in enumerate(cases.values()):
        for turn, candidates in enumerate(apis.values(), case_number):
            ptds = ("off", "on")[turn % 2]
            ranks = [(c.verdict == "xfail", c.axis("ptds") == ptds) for c in candidates]
            best = [
                candidate
                for candidate, rank in zip(candidates, ranks, strict=True)
                if rank == max(ranks)
            ]
            chosen.append(best[turn % len(best)])
    return chosen


def statuses(options: Options, instance: Instance) -> tuple[int, ...]:
    if FAILING in Path(instance.file).resolve().parents:
        return MUST_FAIL
    if instance.verdict == "xfail":
        [plain] = verdicts(options, ["--no-xfail", instance.file, instance.id])
        return MUST_FAIL if plain.verdict in VISIBLE_FAILURES else MUST_PASS + MUST_FAIL
    return MUST_PASS


def build(options: Options, program: Program) -> str | None:
    """Returns what went wrong, if anything did."""
    instance = [program.instance.file, program.instance.id]
    # A case may use the device's facts, so on a GPU it is exported for that GPU.
    pose = [] if options.stand_in else ["--pose", str(program.folder.parent / FACTS)]
    export = execute([options.cuspec, "export", *pose, *instance])
    heading = re.search(r"^//     nvcc (.*) && ", export.stdout, re.MULTILINE)
    if export.returncode != 0 or not heading:
        return f"not exported\n{export.stderr}"
    program.folder.mkdir(parents=True, exist_ok=True)
    (program.folder / "repro.cu").write_text(export.stdout)
    arguments = shlex.split(heading[1])
    if options.stand_in:
        arguments = [a.replace("-arch=native", "-arch=sm_90") for a in arguments]
        if fits_the_stand_in(options.stand_in, export.stdout):
            # The program has no kernel, so it is plain C++ and needs no libcudart.
            arguments = ["-x", "c++", "--cudart=none", *arguments]
        else:
            arguments = [a for a in arguments if a not in ("-o", "repro")] + ["-c"]
    nvcc = execute([*shlex.split(options.nvcc), *arguments], program.folder)
    is_clean = nvcc.returncode == 0 and not nvcc.stderr
    return None if is_clean else f"not compiled cleanly\n{nvcc.stdout}{nvcc.stderr}"


def fits_the_stand_in(library: Path, source: str) -> bool:
    symbols = execute(["nm", "--dynamic", "--defined-only", str(library)]).stdout
    functions = set(re.findall(r"\b(cu[A-Z][A-Za-z0-9]+)", symbols))
    called = set(re.findall(r"\b(cu(?:da)?[A-Z]\w+)\(", source))
    return called <= functions and "cuLaunchKernel" not in called


def run(program: Program) -> str | None:
    """Returns what went wrong, if anything did."""
    done = execute(["timeout", "--signal=KILL", str(RUN_SECONDS), "./repro"], program.folder)
    if done.returncode in program.statuses:
        return None
    verdict = program.instance.verdict
    return f"exit {done.returncode}, and cuspec's verdict is {verdict}\n{done.stdout}{done.stderr}"


def run_with_bugs(program: Program) -> str | None:
    """On the stand-in, a result that is not written, or `not_supported` for `any`, must fail."""
    main = (program.folder / "repro.cu").read_text().partition("int main")[2]
    for pattern, code, complaint in BUGS:
        for function in re.findall(pattern, main)[-1:]:
            done = execute(["env", f"STAND_IN_BUGS={function}={code}", "./repro"], program.folder)
            if done.returncode != 1 or complaint not in done.stderr:
                return f"exit {done.returncode} with {function}={code}\n{done.stderr}"
    return None


def check(options: Options, folder: Path) -> Counter[str]:
    instances = [
        instance
        for path in [*options.paths, str(FAILING)]
        for instance in verdicts(options, [path])
    ]
    chosen = choose(instances)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FACTS).write_text(execute([options.cuspec, "doctor", "--json"]).stdout)
    programs = [
        Program(one, statuses(options, one), folder / str(number))
        for number, one in enumerate(chosen)
    ]
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as compilers:
        # Each program runs as soon as it is built, alone on the GPU, while later ones compile.
        for program, build_problem in zip(
            programs, compilers.map(lambda p: build(options, p), programs), strict=True
        ):
            is_linked = (program.folder / "repro").exists()
            problem = build_problem or (run(program) if is_linked else None)
            if is_linked and options.stand_in and program.statuses == MUST_PASS:
                problem = problem or run_with_bugs(program)
            if problem:
                print(
                    f"WRONG {program.instance.id} ({program.folder}): {problem[:2000]}", flush=True
                )
                counts["wrong"] += 1
            elif not is_linked:
                counts["only compiled"] += 1
            else:
                counts[OUTCOMES.get(program.statuses, "free to fail")] += 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuspec", help="the binary")
    parser.add_argument("paths", nargs="+", help="spec files and folders")
    parser.add_argument("--nvcc", default="nvcc", help="the compiler, with any options of its own")
    parser.add_argument("--stand-in", type=Path, metavar="FILE", help="use this, and no GPU")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the programs here")
    options = Options(**vars(parser.parse_args()))
    with tempfile.TemporaryDirectory() as scratch:
        if options.stand_in:
            Path(scratch, "libcuda.so.1").symlink_to(options.stand_in.resolve())
            folders = filter(None, [scratch, os.environ.get("LD_LIBRARY_PATH")])
            os.environ.update(STAND_IN_SETTINGS, LD_LIBRARY_PATH=os.pathsep.join(folders))
        counts = check(options, options.keep or Path(scratch))
    wrong = counts.pop("wrong", 0)
    print(
        f"{counts.total() + wrong} programs:",
        *(f"{count} {what}," for what, count in counts.items()),
        wrong,
        "wrong",
    )
    return 1 if wrong or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
