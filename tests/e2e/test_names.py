"""Names on the page: those that people know, and those that are not text."""

import json
import os

from harness import STAND_IN, output, write_tree
from harness.daemon import EXACT

HOSTILE = [b"caf\xc3", b"caf\xc4", b"caf\\xc3", b'a"b\\', b"two\nlines", b"\x1b[2J", b"other", b""]


def test_any_bytes_give_a_valid_page_and_distinct_series(rig):
    daemon = rig.daemon(EXACT["count"])
    for number, name in enumerate(HOSTILE, 1):
        cgroup = rig.cgroup("in-" + os.fsdecode(name.replace(b"\n", b"\t")))
        rig.load("-n", os.fsdecode(name), number, 0, cgroup=cgroup).finish()
    page = daemon.settled()
    output("promtool", "check", "metrics", input=page.text)
    for scope, label in (("process", "comm"), ("cgroup", "cgroup")):
        found = {labels[label]: value
                 for labels, value in page.series(f"llc_{scope}_references_total") if value}
        assert sorted(found.values()) == list(range(1, len(HOSTILE) + 1))
        assert all(name.isprintable() for name in found)
    assert len(json.loads(daemon.get("/api/v1/snapshot")[1])["processes"]) == len(HOSTILE) + 1


def test_units_and_pods_are_named(rig):
    uid, container = "0b5e5a0c-1111-2222-3333-444455556666", "ab" * 32
    logs = write_tree(rig.folder(), {f"pods/shop_cart-7d9_{uid}/api/0.log": "",
                                     f"containers/cart-7d9_shop_api-{container}.log": ""})
    daemon = rig.daemon(EXACT["count"], [*STAND_IN, "--path.podlogs", logs / "pods",
                                         "--path.containerlogs", logs / "containers"])
    pod = rig.cgroup(f"kubepods-pod{uid.replace('-', '_')}.slice/cri-containerd-{container}.scope")
    unit = rig.cgroup("system.slice/my\\x2dapp.service")
    rig.load(10, 1, cgroup=pod).finish()
    rig.load(20, 2, cgroup=rig.cgroup("system.slice/my\\x2dapp.service/worker")).finish()
    page = daemon.settled()
    assert page.counts("cgroup", cgroup=unit) == (20, 2)
    assert page.value("llc_cgroup_info", cgroup=unit, unit="my-app.service") == 1
    assert page.value("llc_cgroup_info", cgroup=pod, runtime="containerd", container_id=container,
                      workload_namespace="shop", workload_pod="cart-7d9", workload_container="api")
