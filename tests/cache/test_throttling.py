"""Bursts under the kernel's limit on samples, and what is served when that limit is broken."""

import pytest
from harness.perf import perf_counts
from modelled.guest import EVENTS, served

# The guest is about a hundred times slower than a real CPU, and the usual limit is 100,000.
SCALED_LIMIT = 1000
# At that limit, the exporter takes one sample for this many instructions.
INSTRUCTIONS_PER_SAMPLE = 2e10 / SCALED_LIMIT
# In sample mode on Zen, instructions and cycles would give way.
EVERY_EVENT = "\nevents: {efficiency: true}"


def throttles(page):
    return page.total("llc_event_throttles_total")


def run_bursts(guest, config, bursts):
    """A job runs for 0.4 s in every 2.4 s. Returns its instructions by us, perf and the ledger."""
    guest.limit_samples(SCALED_LIMIT)
    daemon = guest.daemon(config)
    before, truth_before = daemon.settled(), guest.ledger.host()
    job = guest.spawn("perf stat -x, -e instructions "
                      f"llc-traffic -n job -k 32768 -b 0.4 -p 2 -r {bursts} chase", cpu=1)
    job.wait()
    after, truth = daemon.settled(), guest.ledger.host() - truth_before

    assert throttles(after) == 0 and "throttl" not in daemon.log()
    assert after.total("llc_event_unattributed_total", reason="unreliable") == 0
    host = {event: served(after, "host")[event] - served(before, "host")[event] for event in EVENTS}
    print("host / model:", {event: host[event] / getattr(truth, event) for event in EVENTS})
    assert host == pytest.approx(truth.of(EVENTS), rel=0.01)
    ours = after.total("llc_process_instructions_total", comm="job")
    perfs = perf_counts(job.text())["instructions"]
    print(f"the job's instructions: {ours:.0f}, and {perfs} by perf")
    (labels, _), = after.series("llc_process_instructions_total", comm="job")
    return ours, perfs, guest.ledger.process(int(labels["pid"]), "both").instructions


@pytest.mark.on("intel-6.1")
def test_a_bursty_job_loses_nothing_on_default_settings(guest):
    ours, perfs, truth = run_bursts(guest, "", 8)
    assert ours == pytest.approx(truth, rel=0.01)
    # perf stops a task's counters around each of its switches, so it counts a little less.
    assert ours == pytest.approx(perfs, rel=0.03)


@pytest.mark.long
@pytest.mark.on("intel-6.1")
def test_a_bursty_job_loses_nothing_when_sampled(guest):
    ours, perfs, _ = run_bursts(guest, "mode: sample", 14)
    # The job's last period is still open when it ends.
    assert ours == pytest.approx(perfs, abs=0.03 * perfs + INSTRUCTIONS_PER_SAMPLE)


@pytest.mark.on("intel-6.1", "amd-6.12")
@pytest.mark.parametrize("config", ["", "mode: sample"], ids=["default", "sample"])
def test_starting_on_a_busy_host_throttles_nothing(guest, config):
    guest.limit_samples(SCALED_LIMIT)
    guest.spawn("llc-traffic -k 65536 stream", cpu=0)
    guest.spawn("llc-traffic spin", cpu=1)
    daemon = guest.daemon(config + EVERY_EVENT, ready=False)
    page = daemon.await_page(lambda page: page.total("llc_host_instructions_total") > 2e8, 10)
    assert page.series("llc_event_throttles_total") and throttles(page) == 0
    assert page.total("llc_event_unattributed_total", reason="unreliable") == 0


@pytest.mark.on("intel-6.1", "amd-6.12")
def test_under_forced_throttling_each_ratio_is_right_or_absent(guest):
    guest.limit_samples(SCALED_LIMIT)
    guest.ledger.resize_caches(256 << 10, 4 << 20)
    config = "mode: sample\nsampling: {period: 1009}" + EVERY_EVENT
    # Only the heavy load passes the limit, and its references do so sooner than its misses.
    loads = [guest.spawn("llc-traffic -k 6144 chase", "heavy.service", cpu=1),
             guest.spawn("llc-traffic -k 1024 -b 0.0001 -p 0.02 chase", "light.service", cpu=0)]
    loads[0].await_instructions(3e7)
    daemon = guest.daemon(config, ready=False)
    counters = [*(load.truth for load in loads), guest.ledger.host]
    starts = [read() for read in counters]
    scopes = [*(("cgroup", {"cgroup": load.cgroup}) for load in loads), ("host", {})]
    daemon.await_page(throttles)
    for _ in range(2):
        page = daemon.settled()
        for (scope, labels), read, start in zip(scopes, counters, starts):
            truth = read() - start
            ratio = page.value(f"llc_{scope}_hit_ratio", window="10s", **labels)
            margin = page.value(f"llc_{scope}_hit_ratio_margin", window="10s", **labels)
            print(scope, labels, f"serves {ratio} ± {margin} for a true {truth.hit_ratio:.3f}")
            assert ratio is None or ratio == pytest.approx(truth.hit_ratio, abs=2 * margin + 0.01)
        # The rules and the dashboards take ratios of these counters.
        heavy, truth = served(page, "cgroup", cgroup=loads[0].cgroup), loads[0].truth() - starts[0]
        for top, bottom in (("misses", "references"), ("misses", "instructions"),
                            ("instructions", "cycles")):
            if heavy[bottom]:
                assert heavy[top] / heavy[bottom] == pytest.approx(
                    getattr(truth, top) / getattr(truth, bottom), rel=0.1)

    assert "throttling" in daemon.log()

    # Absent figures would pass all of the above, so they must come back right when throttling ends.
    guest.limit_samples(100_000)
    start = loads[0].truth()
    labels = {"cgroup": loads[0].cgroup, "window": "10s"}
    page = daemon.await_page(lambda page: page.value("llc_cgroup_hit_ratio", **labels))
    assert page.value("llc_cgroup_hit_ratio", **labels) == pytest.approx(
        (loads[0].truth() - start).hit_ratio, abs=0.03)
    daemon.stop()
    guest.limit_samples(SCALED_LIMIT)
    _, report = guest.check(f"--config.file {guest.write('config.yaml', config)}")
    findings = [finding for finding in report["checks"]
                if finding["status"] != "ok" and "throttling" in finding["detail"]]
    assert findings and findings[0]["remedy"], report
