"""The main job: a neighbour really evicts a service's data, and Prometheus says who did it."""

import math
import re
import time

import pytest
from harness import ROOT, eventually
from harness.servers import Prometheus, job
from modelled.machine import INSTRUCTIONS_PER_SECOND

# Each duration in the shipped rules becomes this many of the guest's seconds.
SHORTER = {"1m": 2, "2m": 3, "3m": 3, "5m": 3, "10m": 8, "15m": 8, "30m": 8, "1h": 40}
# A steady service is judged after 30 seconds of calm. The rest is for the daemon's first interval.
CALM_SECONDS = 32


def assert_judged(daemon, service):
    assert daemon.page().value("llc_cgroup_slowdown_ratio", cgroup=service.cgroup) is not None
    assert daemon.incidents() == []


def host_seconds_per_guest_second(guest):
    """Prometheus lives by the host's clock, and a busy guest's clock is slower."""
    start, instructions = time.monotonic(), guest.ledger.host().instructions
    guest.sleep(1)
    passed = (guest.ledger.host().instructions - instructions) / INSTRUCTIONS_PER_SECOND
    return math.ceil((time.monotonic() - start) / passed)


def shortened_rules(rig, pace):
    """Nothing changes but time. The rules read the daemon's shortest default window."""
    text = (ROOT / "deploy/prometheus/llc-exporter.rules.yml").read_text()
    text = re.sub(r'"[15]m"', '"10s"', text)
    file = rig.folder() / "rules.yml"
    file.write_text(re.sub(r"\b\d+[mh]\b", lambda found: f"{SHORTER[found[0]] * pace}s", text))
    return str(file)


@pytest.mark.on("intel-6.12")
def test_a_streaming_neighbour_raises_the_alerts_and_is_named(guest, host_rig):
    # The service's 10 MiB fit the last-level cache of 16 MiB, and not the L2 of 4 MiB.
    web = guest.spawn("llc-traffic -n web -k 10240 chase", "web.service", cpu=0)
    web.await_instructions(5e7)
    daemon = guest.daemon()
    calm_until = guest.now() + CALM_SECONDS
    pace = host_seconds_per_guest_second(guest)
    scraping = job(daemon.port, scrape_interval=f"{pace}s", scrape_timeout=f"{pace}s")
    prometheus = Prometheus(host_rig, [scraping], rule_files=[shortened_rules(host_rig, pace)])

    def soon(probe):
        try:
            return eventually(probe, 60 * pace, pause=0.5)
        except AssertionError:
            print(*prometheus.query('{__name__=~"ALERTS|llc:workload:.*|.*suspect_score"}'),
                  prometheus.values("avg_over_time(up[1h])"), sep="\n")
            raise

    def alerts(state):
        return {(labels["alertname"], labels.get("suspect")) for labels, _ in prometheus.query(
            f'ALERTS{{cgroup="{web.cgroup}", alertstate=~"{state}"}}')}

    def hit_ratio():
        return daemon.page().value("llc_cgroup_hit_ratio", cgroup=web.cgroup, window="10s")

    soon(lambda: prometheus.values(f'llc:workload:baseline{{cgroup="{web.cgroup}"}}'))
    guest.sleep(max(2, math.ceil(calm_until - guest.now())))
    assert_judged(daemon, web)
    alone = hit_ratio()
    assert alone > 0.97 and prometheus.query("ALERTS") == []

    before = web.truth()
    batch = guest.spawn("llc-traffic -n batch -k 65536 stream", "batch.service", cpu=1)
    expected = {("LLCHitRatioDrop", None), ("LLCNoisyNeighbor", batch.cgroup)}
    soon(lambda: alerts("firing") == expected)
    crowded, truth = hit_ratio(), web.truth() - before
    print(f"{alone:.1%} alone, then {crowded:.1%}; truly {truth.hit_ratio:.1%} since the start")
    assert max(crowded, truth.hit_ratio) < alone - 0.1
    summary, = (alert["annotations"]["summary"] for alert in prometheus.api("alerts")["alerts"]
                if alert["labels"]["alertname"] == "LLCNoisyNeighbor")
    assert summary.startswith("batch.service is the likely cause") and "web.service" in summary

    batch.kill()
    # Alerts also clear when the figures vanish, so the ratio itself must be back as well.
    soon(lambda: alerts("firing|pending") == set() and hit_ratio() > 0.97)
    assert prometheus.values("up") == [1]


@pytest.mark.on("intel-6.12")
def test_a_periodic_neighbour_that_evicts_is_named_and_one_that_fits_its_l2_is_not(guest):
    web = guest.spawn("llc-traffic -n web -k 10240 chase", "web.service", cpu=0)
    web.await_instructions(5e7)
    daemon = guest.daemon()
    guest.sleep(CALM_SECONDS)
    assert_judged(daemon, web)
    # Both start together and keep the same rhythm, so only their use of the cache tells them apart.
    batch = guest.spawn("llc-traffic -n batch -k 65536 -b 2 -p 2 stream", "batch.service", cpu=1)
    small = guest.spawn("llc-traffic -n small -k 256 -b 2 -p 2 chase", "small.service", cpu=1)
    # An incident opens after at most 30 seconds.
    page = daemon.await_page(lambda page: page.series("llc_cgroup_suspect_score"), seconds=30)
    score = page.value("llc_cgroup_suspect_score", cgroup=web.cgroup, suspect=batch.cgroup)
    print(f"the score is {score}")
    assert len(page.series("llc_cgroup_suspect_score", cgroup=web.cgroup)) == 1
    assert score >= 0.5
    assert small.truth().instructions > batch.truth().instructions / 2
