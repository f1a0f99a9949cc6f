"""Containers under Podman, as workloads."""

import shutil
from pathlib import Path

import pytest
from harness import LOAD, eventually, output, run
from harness.daemon import EXACT
from harness.profile import (CALLER, FUNCTIONS, GENERATED, HEAVY, PROFILE, STEADY, folded_stacks,
                             misses_in)

PODMAN = ["podman", "--storage-driver=vfs", "--events-backend=none", "--root=/var/tmp/podman",
          "--runroot=/run/podman-test", "--tmpdir=/run/podman-test-tmp"]


def test_a_container_is_attributed_and_named(rig):
    daemon = rig.daemon(EXACT["count"])
    root = rig.folder()
    shutil.copy(LOAD, root)
    container = output(*PODMAN, "run", "-d", "--network=host", "--rootfs", root, "/llc-load",
                       "-n", "boxed", "-r", 2, "-p", 600_000_000, 400, 100).strip()
    rig.callback(run, *PODMAN, "rm", "-ft0", container)
    eventually(lambda: daemon.page().counts("process", comm="boxed") == (400, 100))
    page = daemon.settled()
    (labels, _), = page.series("llc_cgroup_info", runtime="podman", container_id=container)
    assert page.counts("cgroup", cgroup=labels["cgroup"]) == (400, 100)


@pytest.mark.parametrize("mode, function",
                         [("faults", HEAVY), ("jit", GENERATED.replace(";", ":"))])
def test_a_profile_has_the_symbols_of_a_container(rig, mode, function):
    root = rig.folder()
    (root / "tmp").mkdir()
    shutil.copy(FUNCTIONS, root / "only-inside")
    container = output(*PODMAN, "run", "-d", "--network=host", "--rootfs", root,
                       "/only-inside", mode, *STEADY).strip()
    rig.callback(run, *PODMAN, "rm", "-ft0", container)
    pid = output(*PODMAN, "inspect", "--format={{.State.Pid}}", container).strip()
    eventually(lambda: Path(f"/proc/{pid}/comm").read_text() == "only-inside\n")
    for target in (f"--cgroup={container}", f"--pid={pid}"):
        stacks = folded_stacks(output(*PROFILE, target, "--format=folded", "--duration=2s"))
        assert {stack[0] for stack in stacks} == {"only-inside"}
        assert misses_in(stacks, function) > sum(stacks.values()) / 2
        assert mode == "jit" or misses_in(stacks, "main", CALLER, function) > 0
