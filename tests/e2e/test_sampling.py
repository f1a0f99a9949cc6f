"""The steered period, on the real kernel. Its statistics are simulated in unit/kernel."""

import time

import pytest
from harness import CPUS, eventually, hosts

STAMP = "llc_exporter_last_collection_timestamp_seconds"
SAMPLE = "mode: sample\n"


def samples(page):
    return page.value("llc_event_samples_total", event="references")


def rate_between(before, after):
    return (samples(after) - samples(before)) / (after.value(STAMP) - before.value(STAMP))


@pytest.mark.parametrize("events", [10, 300])
def test_steady_load_keeps_to_the_sample_rate(rig, events):
    daemon = rig.daemon(SAMPLE)
    rig.steady("steady", events, events // 5, cpu=CPUS[0])
    time.sleep(2)
    before = daemon.page()
    time.sleep(3)
    assert 40 < rate_between(before, daemon.page()) <= 125


def test_a_billion_events_a_second_keep_to_it_too(rig):
    daemon = rig.daemon(SAMPLE, ["--events.references=cpu-clock", "--events.misses=cpu-clock"])
    for cpu in CPUS:
        rig.spawn("sh", "-c", "while :; do :; done", cpu=cpu)
    time.sleep(2)
    before = daemon.page()
    time.sleep(3)
    assert 40 * len(CPUS) < rate_between(before, daemon.page()) <= 125 * before.value(
        "llc_cpus_online")


def test_a_step_from_idle_to_flat_out_costs_few_samples(rig):
    daemon = rig.daemon(SAMPLE, interval="1s")
    start = time.monotonic()
    rig.load(200_000, 0, cpu=CPUS[0]).finish()
    allowed = 125 * (time.monotonic() - start)
    page = daemon.settled()
    assert page.counts("host") == (200_000, 0)
    assert samples(page) <= allowed + 2000


def test_unlike_workloads_on_one_cpu_get_their_own_ratios(rig):
    daemon = rig.daemon(SAMPLE + "sampling: {rate: 400}")
    truths = {"low": 0.10, "middle": 0.75, "high": 0.99}
    for name, ratio in truths.items():
        rig.load("-n", name, "-r", 0, 1000, round(1000 * (1 - ratio)), cpu=CPUS[0])
    widest = {"low": 0.06, "middle": 0.025, "high": 0.005}

    def margin_of(page, name):
        return page.value("llc_process_hit_ratio_margin", comm=name, window="1m")

    def page_with_narrow_margins():
        page = daemon.page()
        return all(0 < (margin_of(page, name) or 0) < widest[name] for name in truths) and page
    page = eventually(page_with_narrow_margins, 55, pause=0.5)
    for name, truth in truths.items():
        # Twice a 95% margin is four standard errors.
        assert page.value("llc_process_hit_ratio", comm=name, window="1m") == pytest.approx(
            truth, abs=2 * margin_of(page, name))


def test_a_fixed_period_leaves_instructions_and_cycles_steered(rig):
    host = hosts.skylake(rig, "0:2=references 0:3=misses 0:1=clock 0:0=clock")
    daemon = rig.daemon(SAMPLE + "sampling: {period: 1}", ready=False, **host)
    rig.load(500, 100).finish()
    time.sleep(2)
    before = daemon.page()
    time.sleep(2)
    after = daemon.page()
    cycles = [page.value("llc_event_samples_total", event="cycles") for page in (before, after)]
    assert samples(after) == 500
    assert 0 < cycles[1] - cycles[0] <= 125 * len(CPUS) * (after.value(STAMP) - before.value(STAMP))
