"""Runs clang-tidy on every source of the release build, or on those of the targets named."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build")
WORK = BUILD / "tidy"


def target_of(entry: dict[str, str]) -> str:
    return Path(entry["file"]).parents[1].stem  # The path ends in TARGET.dir/Unity/SOURCE.


def renamed(entry: dict[str, str]) -> dict[str, str]:
    """Copies a target's unity source, because the static analyser only looks into included source
    files if the including file is named UnifiedSource*."""
    source = (WORK / f"UnifiedSource-{target_of(entry)}.cpp").resolve()
    source.write_text(re.sub(r".*NOLINT.*", "", Path(entry["file"]).read_text()))
    return {**entry, "file": str(source),
            "command": entry["command"].replace(f"-c {entry['file']}", f"-c {source}")}


def check(source: str) -> bool:
    # The static analyser spends minutes in GoogleTest's macros. The sanitizers run those tests.
    without = ["--checks=-clang-analyzer-*"] if source.endswith("_test.cpp") else []
    run = subprocess.run(
        ["clang-tidy-19", "--quiet", *without, "-p", str(WORK), "--extra-arg=-Wno-error",
         "--extra-arg=-Wno-deprecated-declarations",  # libstdc++ 12's stable_sort has one.
         "--extra-arg=-Xclang", "--extra-arg=-analyzer-config",
         "--extra-arg=-Xclang", "--extra-arg=mode=shallow", source],
        capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout, run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    WORK.mkdir(exist_ok=True)
    wanted = sys.argv[1:] or [""]
    entries = [renamed(entry) for entry in json.loads((BUILD / "compile_commands.json").read_text())
               if any(name in target_of(entry) for name in wanted)]
    (WORK / "compile_commands.json").write_text(json.dumps(entries))
    sources = [entry["file"] for entry in entries]
    with ThreadPoolExecutor(int(os.environ.get("JOBS", len(os.sched_getaffinity(0))))) as pool:
        results = list(pool.map(check, sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} targets are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
