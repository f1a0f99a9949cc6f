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


def renamed(entry: dict[str, str]) -> dict[str, str]:
    """The static analyser enters included sources only from a file named UnifiedSource*."""
    unity = re.search(r"([^/]+)\.dir/Unity/", entry["file"])
    if not unity:
        return entry
    copy = (WORK / f"UnifiedSource-{unity[1]}.cpp").resolve()
    copy.write_text(re.sub(r".*NOLINT.*", "", Path(entry["file"]).read_text()))
    return {**entry, "file": str(copy),
            "command": entry["command"].replace(f"-c {entry['file']}", f"-c {copy}")}


def check(source: str) -> bool:
    run = subprocess.run(
        ["clang-tidy-19", "--quiet", "-p", str(WORK), "--extra-arg=-Wno-error",
         "--extra-arg=-Wno-deprecated-declarations",  # of libstdc++ 12's own stable_sort
         "--extra-arg=-Xclang", "--extra-arg=-analyzer-config",
         "--extra-arg=-Xclang", "--extra-arg=mode=shallow", source],
        capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout, run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    WORK.mkdir(exist_ok=True)
    entries = [renamed(e) for e in json.loads((BUILD / "compile_commands.json").read_text())]
    (WORK / "compile_commands.json").write_text(json.dumps(entries))
    sources = [e["file"] for e in entries
               if any(name in Path(e["file"]).name for name in sys.argv[1:] or [""])]
    with ThreadPoolExecutor(int(os.environ.get("JOBS", len(os.sched_getaffinity(0))))) as pool:
        results = list(pool.map(check, sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} sources are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
