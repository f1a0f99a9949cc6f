"""Checks that the dependencies in daemon/CMakeLists.txt are the ones that the code has."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The product is required to be built on these libraries, and to be tested with GoogleTest.
REQUIRED = {"civetweb", "libbpf", "libsystemd", "prometheus-cpp", "yaml-cpp"}


def cmake_calls(file: str, function: str) -> dict[str, dict[str, set[str]]]:
    """Maps the first argument of each call to the words that follow each of its keywords."""
    calls: dict[str, dict[str, set[str]]] = {}
    for arguments in re.findall(rf"^{function}\((.*?)\)", (ROOT / file).read_text(), re.M | re.S):
        name, *sections = re.split(r"\s+(?=[A-Z]+\s)", arguments)
        calls[name] = {keyword: set(words) for keyword, *words in map(str.split, sections)}
    return calls


def includes_in(folder: Path) -> set[str]:
    """Returns each included name with its opening quote or bracket, such as `<fmt/core.h`."""
    files = [*folder.rglob("*.h"), *folder.rglob("*.cpp")]
    return {name for file in files
            for name in re.findall(r'^#include (["<][^">]+)', file.read_text(), re.M)}


def mismatches(folder: str, keyword: str, declared: set[str], included: set[str]) -> list[str]:
    return ([f"daemon/{folder} includes {name}, which its {keyword} does not list"
             for name in sorted(included - declared)]
            + [f"daemon/{folder} includes nothing of {name}, which its {keyword} lists"
               for name in sorted(declared - included)])


def find_problems() -> list[str]:
    layers = cmake_calls("daemon/CMakeLists.txt", "llc_library")
    externals = cmake_calls("cmake/Dependencies.cmake", "llc_external")
    folders = {path.name for path in (ROOT / "daemon").iterdir() if path.is_dir()}
    problems = [f"daemon/{name} has no llc_library()" for name in sorted(folders - set(layers))]
    lower_layers: set[str] = set()
    in_use: set[str] = set()
    for folder, declared in layers.items():
        includes = includes_in(ROOT / "daemon" / folder)
        used = {name for name in folders - {folder}
                if any(re.match(rf'["<](\.\./)*{name}/', include) for include in includes)}
        libraries = {name for name, external in externals.items() for prefix in external["INCLUDES"]
                     if any(include.startswith(f"<{prefix}") for include in includes)}
        problems += mismatches(folder, "USES", declared.get("USES", set()), used)
        problems += mismatches(folder, "EXTERNAL", declared.get("EXTERNAL", set()), libraries)
        problems += [f"daemon/{folder} includes {name}, which is a higher layer"
                     for name in sorted(used - lower_layers)]
        lower_layers.add(folder)
        in_use |= libraries
    problems += [f"{name} is required, but is no longer used" for name in sorted(REQUIRED - in_use)]
    problems += [f"cmake/Dependencies.cmake finds {name}, but nothing uses it"
                 for name in sorted(set(externals) - in_use - REQUIRED)]
    if "<gtest/gtest.h" not in includes_in(ROOT / "tests/unit"):
        problems.append("GoogleTest is required, but is no longer used")
    return problems


if __name__ == "__main__":
    sys.exit("\n".join(find_problems()) or 0)
