"""The steered period, on the real kernel. Its statistics are simulated in unit/kernel."""

import time

import pytest
from harness import CPUS

STAMP = "llc_exporter_last_collection_timestamp_seconds"


def samples(page):
    return page.value("llc_event_samples_total", event="references")


def rate_between(before, after):
    return (samples(after) - samples(before)) / (after.value(STAMP) - before.value(STAMP))


@pytest.mark.parametrize("events", [10, 300])
def test_steady_load_keeps_to_the_sample_rate(rig, events):
    daemon = rig.daemon()
    rig.steady("steady", events, events // 5, cpu=CPUS[0])
    time.sleep(2)
    before = daemon.page()
    time.sleep(3)
    assert 40 < rate_between(before, daemon.page()) <= 125


def test_a_billion_events_a_second_keep_to_it_too(rig):
    daemon = rig.daemon(flags=["--events.references=cpu-clock", "--events.misses=cpu-clock"])
    for cpu in CPUS:
        rig.spawn("sh", "-c", "while :; do :; done", cpu=cpu)
    time.sleep(2)
    before = daemon.page()
    time.sleep(3)
    assert 40 * len(CPUS) < rate_between(before, daemon.page()) <= 125 * before.value(
        "llc_cpus_online")


def test_a_step_from_idle_to_flat_out_costs_few_samples(rig):
    daemon = rig.daemon(interval="1s")
    start = time.monotonic()
    rig.load(200_000, 0, cpu=CPUS[0]).finish()
    allowed = 125 * (time.monotonic() - start)
    page = daemon.settled()
    assert page.counts("host") == (200_000, 0)
    assert samples(page) <= allowed + 2000


def test_unlike_workloads_on_one_cpu_get_their_own_ratios(rig):
    daemon = rig.daemon()
    truths = {"low": 0.10, "middle": 0.75, "high": 0.99}
    for name, ratio in truths.items():
        rig.load("-n", name, "-r", 0, 1000, round(1000 * (1 - ratio)), cpu=CPUS[0])
    time.sleep(6)
    page = daemon.page()
    for name, truth in truths.items():
        margin = page.value("llc_process_hit_ratio_margin", comm=name, window="1m")
        assert 0 < margin < 0.25
        # Twice a 95% margin is four standard errors.
        assert page.value("llc_process_hit_ratio", comm=name, window="1m") == pytest.approx(
            truth, abs=2 * margin)
