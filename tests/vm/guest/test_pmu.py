"""A real PMU driver: QEMU's Cortex-A57, which has seven counters and only the cycles event."""

import ctypes
import json
import os
import struct
import time
from pathlib import Path

import pytest
from harness import BUILD, EXPORTER, eventually, output, run

STAMP = "llc_exporter_last_collection_timestamp_seconds"
PERF_EVENT_OPEN = 241


def start(rig, config, event="cycles", ready=True):
    flags = [f"--events.references={event}", f"--events.misses={event}"]
    return rig.daemon(config, flags, interval="1s", ready=ready)


def spin(rig, cpus=(0, 1)):
    for cpu in cpus:
        rig.spawn("sh", "-c", "while :; do :; done", cpu=cpu)


def crowd(rig, events):
    """Opens that many more cycles events on each CPU."""
    # An emulated rotation takes long, and counts as running time while the counters stand still.
    pmu, = Path("/sys/bus/event_source/devices").glob("armv8*")
    (pmu / "perf_event_mux_interval_ms").write_text("17")
    attributes = ctypes.create_string_buffer(struct.pack("II", 0, 128), 128)
    for cpu in (0, 1):
        for _ in range(events):
            fd = ctypes.CDLL(None).syscall(PERF_EVENT_OPEN, attributes, -1, cpu, -1, 0)
            assert fd >= 0
            rig.callback(os.close, fd)


def limit_sample_rate(rig):
    """To three samples in a tick. At one, newer kernels throttle every sample."""
    file = Path("/proc/sys/kernel/perf_event_max_sample_rate")
    rig.callback(file.write_text, "100000")
    file.write_text("750")


def rates(daemon, seconds, *names):
    before = daemon.settled()
    time.sleep(seconds)
    after = daemon.page()
    length = after.value(STAMP) - before.value(STAMP)
    return [(after.total(name) - before.total(name)) / length for name in names]


@pytest.mark.parametrize("mode", ["sample", "count"])
def test_multiplexed_totals_are_within_5_percent(rig, mode):
    spin(rig)
    daemon = start(rig, f"mode: {mode}")
    names = ("llc_host_references_total", "llc_cgroup_references_total", "llc_process_misses_total")
    alone = rates(daemon, 4, *names)
    assert alone == pytest.approx([2e9] * 3, rel=0.2)  # two CPUs at a nominal gigahertz
    assert daemon.page().value("llc_event_running_ratio", event="misses") > 0.99
    crowd(rig, 11)
    daemon.settled()
    assert rates(daemon, 6, *names) == pytest.approx(alone, rel=0.05)
    assert 0.35 < daemon.page().value("llc_event_running_ratio", event="misses") < 0.65


def test_a_throttled_fixed_period_is_counted_and_gives_no_ratio(rig):
    limit_sample_rate(rig)
    spin(rig)
    daemon = start(rig, "mode: sample\nsampling: {period: 1000003}", ready=False)
    throttles, = rates(daemon, 2, "llc_event_throttles_total")
    assert throttles > 0 and "throttling" in daemon.get("/-/ready")[1]
    page = daemon.page()
    assert not [name for name in page.families if "hit_ratio" in name]
    assert page.total("llc_event_unattributed_total", reason="unreliable") > 0
    daemon.stop()
    stat = run(EXPORTER, "stat", "-c", 1000003, "--events.references=cycles",
               "--events.misses=cycles", 1)
    assert "warning: the kernel is throttling" in stat.stderr


def test_the_automatic_period_settles_unthrottled(rig):
    limit_sample_rate(rig)
    spin(rig)
    daemon = start(rig, "mode: sample\nsampling: {rate: 1000}")
    eventually(lambda: rates(daemon, 3, "llc_event_throttles_total") == [0], 40)
    # The hit ratio is held at 0 however far the misses overshoot, so the counts are compared.
    samples, references, *others = rates(
        daemon, 4, "llc_event_samples_total", "llc_host_references_total", "llc_host_misses_total",
        "llc_process_references_total", "llc_process_misses_total")
    assert others == pytest.approx([references] * 3, rel=0.03) and references > 1e9
    assert daemon.page().value("llc_host_hit_ratio", window="10s") < 0.01
    assert samples > 4 * 10


def test_a_step_from_idle_to_busy_does_not_storm(rig):
    daemon = start(rig, "mode: sample", "cycles:u")
    time.sleep(4)
    before = daemon.page()
    spin(rig, [1])
    time.sleep(4)
    after = daemon.page()
    samples = [page.value("llc_event_samples_total", event="misses") for page in (before, after)]
    assert after.counts("cpu", cpu=1)[0] - before.counts("cpu", cpu=1)[0] > 1e9
    assert samples[1] - samples[0] <= 2 * 125 * (after.value(STAMP) - before.value(STAMP)) + 2000


def test_libllc_reads_in_user_space_where_allowed_and_agrees_with_read(rig):
    def agree(seconds):
        return map(int, output(BUILD / "llc-reader", "agree", seconds, "cycles").split())
    _, in_user_space, disordered, *_ = agree(1)
    assert in_user_space == disordered == 0

    Path("/proc/sys/kernel/perf_user_access").write_text("1")
    # A counter of 32 bits wraps within five seconds.
    rounds, in_user_space, disordered, cycles, _, running = agree(6)
    assert in_user_space == rounds > 10 and disordered == 0
    assert cycles > 2**32 and cycles == pytest.approx(running, rel=0.15)


def test_check_says_that_this_pmu_has_no_cache_events():
    report = json.loads(run(EXPORTER, "check", "--json").stdout)
    found = {finding["name"]: finding for finding in report["checks"]}
    assert "armv8" in found["pmu"]["detail"] and "part 0xd07" in found["pmu"]["detail"]
    assert not report["ready"] and found["misses"]["status"] == "fail"
