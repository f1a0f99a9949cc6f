"""`check`."""

import json
import shutil
from pathlib import Path

import pytest
from harness import EXPORTER, STAND_IN, hosts, run, write_tree


def check(*words, program=EXPORTER, **options):
    done = run(program, "check", "--json", *words, **options)
    report = json.loads(done.stdout)
    for finding in report["checks"]:
        assert finding["status"] != "fail" or finding["remedy"], finding
    return done.returncode, report, {finding["name"]: finding for finding in report["checks"]}


def test_a_host_that_would_be_ready(rig):
    status, report, found = check(*STAND_IN)
    assert (status, report["ready"], report["level"]) == (0, True, "stand-in")
    assert {"kernel", "btf", "privileges", "paranoid", "lockdown", "pmu", "references", "misses",
            "cgroups", "resctrl"} <= set(found)
    assert "fail" not in {finding["status"] for finding in found.values()}
    assert "level stand-in" in run(EXPORTER, "check", *STAND_IN).stdout


def test_each_failure_has_a_remedy(rig):
    host = hosts.skylake(rig, "0:2=13")
    write_tree(host["flags"][1], {"kernel/security/lockdown": "none integrity [confidentiality]"})
    write_tree(host["flags"][3], {"sys/kernel/perf_event_paranoid": 3})
    status, _, found = check(*host["flags"], env=host["env"])
    assert status == 1 and "CAP_SYS_ADMIN" in found["references"]["remedy"]
    assert [found[name]["status"] for name in ("btf", "lockdown", "ready")] == ["fail"] * 3


def test_without_privileges(rig):
    folder = rig.folder()
    status, _, found = check(*STAND_IN, program=shutil.copy(EXPORTER, folder), user=65534,
                             cwd=folder)
    assert status == 1 and found["privileges"]["status"] == "fail"


def test_what_the_cpu_lacks_has_its_reason(rig):
    host = hosts.skylake(rig, "3:258=2")
    config = write_tree(rig.folder(), {"c.yaml": "events: {operations: true}"}) / "c.yaml"
    status, _, found = check(*STAND_IN, *host["flags"], "--config.file", config, env=host["env"])
    assert status == 0 and "no such counter" in found["store_misses"]["detail"]
    assert "no such event is known" in found["prefetch_misses"]["detail"]


def test_calibration_finds_out_the_stand_in(rig):
    status, report, _ = check(*STAND_IN, *hosts.skylake(rig)["flags"], "--calibrate")
    assert status == 1 and report["calibration"]["verdict"] == "silent"
    chases = report["calibration"]["chases"]
    assert [chase["bytes"] >> 10 for chase in chases] == [512, 4096, 262144]


def test_calibration_on_real_counters(rig):
    if not list(Path("/sys/bus/event_source/devices").glob("*/events/*cache*")):
        pytest.skip("this machine has no cache counters")
    _, report, _ = check("--calibrate")
    if report["level"] in ("l3", "system"):
        assert report["calibration"]["verdict"] in ("last-level", "unclear")
    else:
        assert not report["ready"] or report["calibration"]["verdict"] != "last-level"
