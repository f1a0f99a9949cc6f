"""In a fresh clone, a guest can have only what the command that starts it builds or installs."""

import re
import shutil
from pathlib import Path

import demo
import pytest
from harness import BUILD, ROOT, output, run
from modelled import parts
from modelled.machine import Machine

# With these, a script says what it would install and build, and starts nothing.
DRY_RUN = """
need() { printf 'package %s\\n' "$@"; }
build() { printf 'target %s\\n' "${@:2}"; }
PYTHON=true
"""


def prepared_by(folder, script, *arguments):
    """Returns the packages and the targets that the script asks for."""
    for name in ("scripts", "tests/cache"):
        shutil.copytree(ROOT / name, folder / name)
    with (folder / "scripts/common.sh").open("a") as common:
        common.write(DRY_RUN)
    asked = [line.split() for line in output(folder / script, *arguments, cwd=folder).splitlines()]
    return [{name for kind, name in asked if kind == wanted} for wanted in ("package", "target")]


def package_of(file):
    # Debian 12 lists some of the files in /usr/bin under /bin.
    owners = run("dpkg-query", "-S", file, file.removeprefix("/usr")).stdout
    return re.search(r"^(\S+): /", owners, re.M)[1]


@pytest.mark.parametrize("command, machine", [("scripts/run.sh --modelled", demo.MACHINE),
                                              ("tests/cache/run", Machine())],
                         ids=["demo", "suite"])
def test_a_command_prepares_each_program_of_its_guest(tmp_path, command, machine):
    packages, targets = prepared_by(tmp_path, *command.split())
    programs = parts.programs(machine.use)
    built = {name for name, file in programs.items() if Path(file).parent == BUILD}
    assert "llc-exporter" in built and built == targets
    assert {package_of(file) for name, file in programs.items() if name not in built} <= packages


def test_the_demo_installs_none_of_the_programs_that_only_tests_run(tmp_path):
    packages, _ = prepared_by(tmp_path, "scripts/run.sh", "--modelled")
    assert packages == {"busybox-static", "debian-archive-keyring", "mmdebstrap", "python3",
                        "qemu-system-x86"}
