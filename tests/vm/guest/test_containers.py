"""Containers under Podman: one as a workload, and the daemon's image as the DaemonSet has it."""

import shutil
from pathlib import Path

import pytest
import yaml
from harness import LOAD, ROOT, STAND_IN, eventually, output, run, write_tree
from harness.daemon import EXACT, Listener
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


def test_the_image_runs_with_the_daemonsets_arguments_mounts_and_capabilities(rig):
    manifest = yaml.safe_load((ROOT / "deploy/kubernetes/base/daemonset.yaml").read_text())
    pod = manifest["spec"]["template"]["spec"]
    spec = pod["containers"][0]
    uid, container_id = "0b5e5a0c-1111-2222-3333-444455556666", "ab" * 32
    node = write_tree(rig.folder(), {
        "config/config.yaml": "interval: 200ms\nmode: count",
        f"pods/shop_cart-1_{uid}/api/0.log": "",
        f"containers/cart-1_shop_api-{container_id}.log": ""})
    (node / "pods").chmod(0o750)  # as newer kubelets make it
    (node / "sys").symlink_to("/sys")
    container = output(
        *PODMAN, "run", "-d", "--network=host", "--read-only", "--cap-drop=ALL",
        *(["--pid=host"] if pod["hostPID"] else []),
        *(f"--cap-add={name}" for name in spec["securityContext"]["capabilities"]["add"]),
        *(f"-v={node / mount['name']}:{mount['mountPath']}:ro" for mount in spec["volumeMounts"]),
        "--rootfs", "/mnt/image", "/usr/bin/llc-exporter", *STAND_IN,
        *(word.replace("$(POD_IP)", "127.0.0.1") for word in spec["args"])).strip()
    rig.callback(run, *PODMAN, "rm", "-ft0", container)

    class InContainer(Listener):
        port = spec["ports"][0]["containerPort"]

        def log(self):
            return run(*PODMAN, "logs", container).stderr
    daemon = InContainer()
    daemon.await_ready()
    assert daemon.get(spec["livenessProbe"]["httpGet"]["path"])[0] == 200
    cgroup = rig.cgroup(f"pod{uid}/{container_id}")
    load = rig.load(400, 100, cgroup=cgroup)
    load.finish()
    page = daemon.settled()
    assert page.counts("process", pid=load.pid, cgroup=cgroup) == (400, 100)
    assert page.value("llc_cgroup_info", cgroup=cgroup, workload_container="api") == 1
