"""Runs clang-tidy on every source of the release build, or on those of the targets named.

Most of clang-tidy's time goes on library headers, so related targets are first checked as one
source. Two of them may use the same private name, so a batch that fails is checked again target by
target, and only those results count.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build")
WORK = BUILD / "tidy"

Entry = dict[str, str]


def target_of(entry: Entry) -> str:
    return Path(entry["file"]).parents[1].stem  # The path ends in TARGET.dir/Unity/SOURCE.


def batch_of(target: str) -> str:
    # libpfm4's header has its own copies of the kernel's perf definitions, so it is kept apart.
    if target.startswith("llc_") and target != "llc_events":
        return "daemon"
    return "unit_test" if target.endswith("_test") else target


def check(name: str, entries: list[Entry]) -> tuple[bool, str]:
    folder = (WORK / name).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    # The static analyser only looks into included sources from a file named UnifiedSource*.
    suffix = "c" if entries[0]["file"].endswith(".c") else "cpp"
    source = folder / f"UnifiedSource.{suffix}"
    includes = "".join(Path(entry["file"]).read_text() for entry in entries)
    source.write_text(re.sub(r".*NOLINT.*", "", includes))
    flags = dict.fromkeys(flag for entry in entries
                          for flag in re.findall(r" (-[DI]\S+|-isystem \S+)", entry["command"]))
    first = entries[0]
    command = first["command"].replace(f"-c {first['file']}", f"{' '.join(flags)} -c {source}")
    (folder / "compile_commands.json").write_text(
        json.dumps([{**first, "file": str(source), "command": command}]))

    # The static analyser spends minutes in GoogleTest's macros. The sanitizers run those tests.
    without = ["--checks=-clang-analyzer-*"] if name.endswith("_test") else []
    run = subprocess.run(
        ["clang-tidy-19", "--quiet", *without, "-p", str(folder), "--extra-arg=-Wno-error",
         "--extra-arg=-Wno-deprecated-declarations",  # libstdc++ 12's stable_sort has one.
         "--extra-arg=-Xclang", "--extra-arg=-analyzer-config",
         "--extra-arg=-Xclang", "--extra-arg=mode=shallow,max-nodes=15000", str(source)],
        capture_output=True, text=True)
    return run.returncode == 0, run.stdout + run.stderr


def check_batch(name: str, entries: list[Entry]) -> bool:
    clean, report = check(name, entries)
    if clean:
        return True
    if len(entries) == 1:
        print(report, flush=True)
        return False
    print(f"clang-tidy: checking each target of {name} alone, because of:\n{report}", flush=True)
    return all([check_batch(target_of(entry), [entry]) for entry in entries])


def main() -> int:
    batches: dict[str, list[Entry]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        target = target_of(entry)
        if any(name in target for name in sys.argv[1:] or [""]):
            batches.setdefault(batch_of(target), []).append(entry)
    with ThreadPoolExecutor(int(os.environ.get("JOBS", len(os.sched_getaffinity(0))))) as pool:
        results = list(pool.map(check_batch, batches, batches.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} batches are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
