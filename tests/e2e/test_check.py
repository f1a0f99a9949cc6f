"""`check`."""

import json
import shutil

import pytest
from harness import EXPORTER, MISSES, REFERENCES, STAND_IN, hosts, run, write_tree

ALWAYS_COUNTING = "0:0=clock 0:1=clock 0:2=clock 0:3=clock"


def check(*words, program=EXPORTER, **options):
    done = run(program, "check", "--json", *words, **options)
    report = json.loads(done.stdout)
    for line in report["checks"]:
        assert line["status"] != "fail" or line["remedy"], line
    return done.returncode, report, {line["name"]: line for line in report["checks"]}


def test_a_host_that_would_be_ready(rig):
    status, report, found = check(*STAND_IN)
    assert (status, report["ready"], report["level"]) == (0, True, "stand-in")
    assert {"kernel", "btf", "privileges", "paranoid", "lockdown", "pmu", "references", "misses",
            "cgroups", "resctrl"} <= set(found)
    assert "fail" not in {line["status"] for line in found.values()}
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


def on_host(rig, *words, sysfs=None, procfs=None, events=hosts.SKYLAKE_EVENTS):
    """Checks a Skylake host that also has these files."""
    host = hosts.skylake(rig, events)
    write_tree(host["flags"][1], sysfs or {})
    write_tree(host["flags"][3], procfs or {})
    return check(*host["flags"], *words, env=host["env"])


def test_a_lowered_sample_rate_is_explained(rig):
    for rate, status in ((100000, "ok"), (31500, "warn")):
        _, _, found = on_host(rig, procfs={"sys/kernel/perf_event_max_sample_rate": rate})
        assert found["sample_rate"]["status"] == status
        assert f"perf_event_max_sample_rate is {rate}" in found["sample_rate"]["detail"]
    assert "for the whole host" in found["sample_rate"]["remedy"]


def test_tickless_cpus_are_named(rig):
    name = "devices/system/cpu/nohz_full"
    assert "(nohz_full): 2-5,9" in on_host(rig, sysfs={name: "2-5,9"})[2]["tickless"]["detail"]
    assert "tickless" not in on_host(rig, sysfs={name: "(null)"})[2]


@pytest.mark.parametrize("release, crashes", [
    ("6.18.1", False), ("6.18.2-arch1", True), ("6.18.19+deb14-amd64", True), ("6.18.20", False),
    ("6.19.9-200.fc43.x86_64", True), ("6.19.10", False)])
def test_a_kernel_that_crashes_on_throttling_is_never_sampled(rig, release, crashes):
    _, _, found = on_host(rig, procfs={"sys/kernel/osrelease": release}, events=ALWAYS_COUNTING)
    assert ("throttling" in found) == crashes
    assert found["ready"]["detail"].endswith("in count mode" if crashes else "in auto mode")


def test_under_a_mediated_pmu_no_event_counts_in_guests(rig):
    _, _, found = on_host(rig, sysfs={"module/kvm_intel/parameters/enable_mediated_pmu": "Y"},
                          events=ALWAYS_COUNTING)
    assert found["kvm"]["status"] == "ok"
    for event, spec in (("misses", "cache-misses"), ("instructions", "instructions")):
        assert found[event]["detail"].startswith(f"{spec}:H on cpu")


def test_calibration_finds_out_the_stand_in(rig):
    status, report, _ = check(*STAND_IN, "--calibrate")
    assert status == 1 and report["calibration"]["verdict"] == "silent"
    chases = report["calibration"]["chases"]
    assert (chases[0]["bytes"], chases[-1]["bytes"]) == (16 << 10, 64 << 20)
    assert {chase[key] for chase in chases for key in ("references_per_load", "misses_per_load")} \
        == {0}


@pytest.mark.parametrize("own_cgroup, limit_file", [
    ("0::/pod/app", "pod/memory.max"), ("4:memory:/pod/app", "memory/pod/memory.limit_in_bytes")])
def test_calibration_keeps_to_a_memory_limit_and_names_it(rig, own_cgroup, limit_file):
    cgroups = write_tree(rig.folder(), {limit_file: 4 << 20})
    status, report, found = on_host(rig, "--calibrate", "--path.cgroupfs", cgroups,
                                    procfs={"self/cgroup": own_cgroup})
    assert status == 1 and report["calibration"]["chases"][-1]["bytes"] == 3 << 20
    assert f"the limit of 4 MiB in {cgroups}/{limit_file}" in found["calibration"]["detail"]


def test_it_checks_the_file_that_the_installed_service_would_read(rig):
    events = f"events: {{references: '{REFERENCES}', misses: '{MISSES}'}}"
    prefix = write_tree(rig.folder(), {"etc/llc-exporter/config.yaml": events, "bin/x": ""})
    program = shutil.copy(EXPORTER, prefix / "bin")
    text = run(program, "check").stdout
    assert f"{prefix}/etc/llc-exporter/config.yaml" in text and REFERENCES in text
    assert REFERENCES not in run(program, "check", "--config.file=/dev/null").stdout
