#!/usr/bin/env python3
"""Makes each driver function that the suite calls do nothing, one at a time, and sees if it fails.

A function is tried on the stand-in driver first. Those that the stand-in lacks or that survive
there are tried on the GPU behind do_nothing.c, but only in cases where that cannot fault it. The
exit status is 1 if the suite fails for under 95% of the functions.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
GOAL = 0.95
STAND_IN = {
    "STAND_IN_KERNELS": "1",
    "STAND_IN_VIRTUAL_MEMORY": "1",
    "STAND_IN_PREFETCH": "1",
    "STAND_IN_DEVICES": "2",
}

# Doing nothing is safe in any case. cuspec stops at a result that was never written, before
# anything uses it; what is not freed only leaks; work that is left out touches nothing; and the
# suite reads a limit back before a kernel needs it.
HARMLESS = re.compile(
    r"Get|Occupancy|Enumerate|IsLoaded|IsCapturing|Export|Import|Logs|AsyncNotification"
    r"|Create|Alloc|Load|Clone|Instantiate|GraphAdd\w*Node$|Link(Add|Complete)|MapEncode"
    r"|Destroy$|PrimaryCtxRe[ls]|Unload|Free|MemRelease|Trim|UserObject|Profiler|SetMemPool|Discard"
    r"|SetCacheConfig|LaunchKernelEx|LaunchCooperative|GraphUpload|SetGraphMemAttribute"
    r"|SetLimit|Memcpy(Ato|[DH]toA)"
)
# Any other function may leave work unordered, or with its old arguments. That gives only wrong
# bytes, unless the case has memory that comes and goes, a loop, a wait for a word, a descriptor
# that the GPU follows, or a kernel of its own.
FRAGILE = re.compile(
    r"Free|Unregister|Unload|Unmap|MemMap|AllocAsync|AllocFromPool|MemAllocNode|GraphAddNode"
    r"|ArrayDestroy|CtxDestroy|PrimaryCtxRe[ls]|Ipc|Import|Conditional|WaitValue|TensorMap"
    r"|TexObject|SurfObject|Module|Library|EventDestroy"
)
# A case with none of these gives the GPU no work, so nothing in it can fault.
WORK = re.compile(r"Launch|cuMemcpy|cuMemset|Value(32|64)|BatchMemOp$|Prefetch|Decompress")


class Outcome(Enum):
    """What the suite made of an idle function, from best to worst."""

    CAUGHT = "caught"
    REFUSAL = "caught by a missing refusal"
    SURVIVED = "survived"
    UNSAFE = "not tried, since that could fault a GPU"


@dataclass(frozen=True)
class Case:
    """The passing instances of one case, and the functions that any of its instances calls."""

    ids: list[str]
    functions: list[str]
    has_own_kernels: bool

    def is_safe_without(self, function: str) -> bool:
        if HARMLESS.search(function) or not any(map(WORK.search, self.functions)):
            return True
        # A wait that does nothing is no wait.
        rest = [each for each in self.functions if each != function or "WaitValue" not in each]
        return not self.has_own_kernels and not any(map(FRAGILE.search, rest))


@dataclass(frozen=True)
class Target:
    """cuspec on one driver, and the variable that makes a function of that driver do nothing."""

    name: str
    command: list[str]
    environment: dict[str, str]
    variable: str
    setting: str

    def run(self, arguments: list[str], idle: str) -> dict[str, Any]:
        """The results of a run, which are empty if the backend did not start."""
        environment = {**os.environ, **self.environment, self.variable: self.setting.format(idle)}
        with tempfile.TemporaryDirectory() as out:
            command = [*self.command, "--out", out, *arguments]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode == 3:
                return {}
            if done.returncode not in (0, 1, 4):
                sys.exit(f"cuspec failed on the {self.name}:\n{done.stdout}{done.stderr}")
            results: dict[str, Any] = json.loads(Path(out, "results.json").read_text())
            return results

    def survey(self, plain: Path | None) -> tuple[list[Case], set[str]]:
        """The cases that pass while every function works, and the functions that they call."""
        axis = "api=driver"
        results = json.loads(plain.read_text()) if plain else self.run(["specs", axis], "none")
        if not results:
            sys.exit(f"cuspec does not start on the {self.name}; `cuspec doctor` says why")
        passed: dict[tuple[str, str], list[str]] = {}
        for record in results["records"]:
            if record["verdict"] == "passed" and axis in record["id"]:
                key = record["id"].split("[")[0], record["file"]
                passed.setdefault(key, []).append(record["id"])
        cases = [
            Case(ids, results["cases"][name].get("functions", []), has_own_kernels(file))
            for (name, file), ids in passed.items()
        ]
        called = {name for name, its in results["functions"].items() if its["passed"]}
        return cases, {name for name in called if not name.startswith("cuda")}

    def attempt(self, function: str, cases: list[Case], is_quick: bool) -> tuple[Outcome, str]:
        """A failure that is only a missing refusal counts, but a better one is looked for."""
        found = Outcome.SURVIVED, ""
        ids = [each for case in cases for each in case.ids]
        while ids:
            results = self.run(["--fail-fast", *ids], idle=function)
            if not results:
                return Outcome.CAUGHT, f"{self.name}: cuspec does not start"
            failure = next(filter(is_failure, results["records"]), None)
            if failure is None:
                break
            evidence = f"{self.name}: {failure['id']}: {failure['message'].splitlines()[0]}"
            if f"got success from `{function}`" not in failure["message"]:
                return Outcome.CAUGHT, evidence
            found = Outcome.REFUSAL, evidence
            if is_quick:
                break
            spent = failure["id"].split("[")[0] + "["
            ids = [each for each in ids if not each.startswith(spent)]
        return found


def has_own_kernels(file: str) -> bool:
    return re.search(r"^kernels:", Path(file).read_text(), re.MULTILINE) is not None


def is_failure(record: dict[str, Any]) -> bool:
    return record["verdict"] in ("mismatch", "cuda_error", "crash", "timeout")


def try_all(
    target: Target, found: dict[str, tuple[Outcome, str]], options: argparse.Namespace
) -> None:
    """Improves `found` with what the target shows."""
    cases, called = target.survey(options.plain if target.name == "GPU" else None)
    ranks = list(Outcome)

    def attempt(function: str) -> None:
        calling = [case for case in cases if function in case.functions]
        safe = [case for case in calling if target.name != "GPU" or case.is_safe_without(function)]
        result = target.attempt(function, safe, options.quick) if safe else (Outcome.UNSAFE, "")
        found[function] = min(
            result, found.get(function, result), key=lambda each: ranks.index(each[0])
        )
        print(function, result[0].value, result[1], sep="\t", file=sys.stderr, flush=True)

    def left(functions: set[str]) -> list[str]:
        chosen = [each for each in options.functions or sorted(functions) if each in functions]
        settled = [Outcome.CAUGHT, Outcome.REFUSAL] if options.quick else [Outcome.CAUGHT]
        return [each for each in chosen if each not in found or found[each][0] not in settled]

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(attempt, left(called)))
    # A case that watches free memory passes while other processes move it, so it runs again alone.
    cases = [case for case in cases if "cuMemGetInfo" in case.functions]
    for function in left(called & {each for case in cases for each in case.functions}):
        attempt(function)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", help="only these")
    parser.add_argument("--cuspec", default=ROOT / "target/release/cuspec", type=Path)
    parser.add_argument(
        "--stand-in", default=ROOT / "target/release/examples/libstand_in.so", type=Path
    )
    parser.add_argument("--only", choices=["stand-in", "GPU"])
    parser.add_argument(
        "--plain", type=lambda text: Path(text).resolve(), help="results.json of a run on this GPU"
    )
    parser.add_argument("--quick", action="store_true", help="settle for a missing refusal")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    cuspec = [str(options.cuspec.resolve()), "--backend", "gpu", "--driver"]
    stand_in = str(options.stand_in.resolve())
    os.chdir(ROOT)

    found: dict[str, tuple[Outcome, str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        targets = []
        if options.only != "GPU":
            targets = [Target("stand-in", [*cuspec, stand_in], STAND_IN, "STAND_IN_BUGS", "{}=0")]
        if options.only != "stand-in":
            layer = f"{folder}/do_nothing.so"
            build = ["cc", "-shared", "-fPIC", "-o", layer, "scripts/do_nothing.c", "-ldl"]
            subprocess.run(build, check=True)
            targets.append(Target("GPU", [*cuspec, layer], {}, "DO_NOTHING", "{}"))
        for target in targets:
            try_all(target, found, options)

    for outcome in Outcome:
        names = sorted(name for name, (its, _) in found.items() if its == outcome)
        listed = "" if outcome == Outcome.CAUGHT else " ".join(names)
        print(f"{len(names):4} {outcome.value}  {listed}".rstrip())
    caught = sum(its in (Outcome.CAUGHT, Outcome.REFUSAL) for its, _ in found.values())
    print(f"The suite fails for {caught} of {len(found)} functions.")
    return int(not found or caught < GOAL * len(found))


if __name__ == "__main__":
    sys.exit(main())
