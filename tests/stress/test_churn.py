"""Storms of processes and cgroups, a stopped daemon, a full table and a soak."""

import itertools
import os
import signal
import time

import pytest
from harness import CPUS, eventually, process_status
from harness.daemon import EXACT

MIB = 1 << 20


def own_memory(daemon):
    return int(process_status(daemon.pid)["RssAnon"].split()[0]) << 10


class Churn:
    """Each step makes a cgroup, runs ten processes in it and removes it."""

    def __init__(self, rig):
        self.rig = rig
        self.home = rig.cgroup("home")
        self.load = rig.load("-s", "-f", 10, 2, 1, cgroup=self.home)
        self.numbers = itertools.count()
        self.truth = (0, 0)
        self.last = []

    def step(self):
        cgroup = self.rig.cgroup(f"job-{next(self.numbers)}")
        self.rig.move(self.load.pid, cgroup)
        self.truth = self.load.step()
        self.last.append(cgroup)
        if len(self.last) > 500:
            os.rmdir(self.rig.mount + self.last.pop(0))


class Follower:
    """Adds up what each scope's series gain, from page to page."""

    def __init__(self, processes, cgroups):
        self.limits = {"process": processes, "cgroup": cgroups}
        self.seen = {}

    def follow(self, page):
        for scope, limit in self.limits.items():
            series = page.series(f"llc_{scope}_references_total")
            assert len(series) <= limit + 1
            for labels, value in series:
                key = (scope, *labels.values())
                assert value >= self.seen.get(key, 0)
                self.seen[key] = value
        return page

    def gained(self, scope):
        return sum(value for key, value in self.seen.items() if key[0] == scope)


@pytest.mark.parametrize("mode, times", [("auto", 1), ("sample", 10)])
def test_a_fork_storm_adds_up_and_memory_returns(rig, tls, sized, mode, times):
    limits = f"limits: {{processes: {50 * times}, cgroups: {200 * times}, retention: 5s}}"
    daemon = rig.daemon(EXACT[mode] + limits, interval="1s", pki=tls if mode == "auto" else None)
    follower, churn = Follower(50 * times, 200 * times), Churn(rig)
    for _ in range(300):  # Each of the server's threads keeps some memory once it has used TLS.
        daemon.get("/-/healthy")
    follower.follow(daemon.settled())
    level, scraped = own_memory(daemon), 0
    for _ in range(sized(10_000, 1_000)):
        churn.step()
        if time.monotonic() - scraped > 0.3:
            follower.follow(daemon.page())
            scraped = time.monotonic()
    page = follower.follow(daemon.settled())
    assert page.counts("host") == churn.truth
    assert page.total("llc_event_unattributed_total") == 0
    assert follower.gained("process") == follower.gained("cgroup") == churn.truth[0]

    def back_to_its_level():
        assert daemon.page().size() < 150
        assert own_memory(daemon) < level + 2 * MIB
        print(f"{(own_memory(daemon) - level) / MIB:.2f} MiB stay")
        return True
    eventually(back_to_its_level, 120, 1)


def test_a_stopped_daemon_and_a_full_table_keep_totals_and_rates_true(rig, tls, sized):
    daemon = rig.daemon(EXACT["auto"], interval="1s", pki=tls)
    rig.steady("steady", 10, 2, cpu=CPUS[0])
    daemon.settled()
    daemon.process.send_signal(signal.SIGSTOP)
    until = time.monotonic() + sized(30, 6)
    storm = rig.load("-n", "storm", "-f", 12_000, 2, 1, cpu=CPUS[-1]).finish()
    time.sleep(max(until - time.monotonic(), 0))
    daemon.process.send_signal(signal.SIGCONT)
    page = daemon.settled()
    assert page.total("llc_event_unattributed_total", reason="table_full") > 0
    assert page.counts("cpu", cpu=CPUS[-1]) == storm
    assert page.accounted("process") == pytest.approx(page.counts("host"), abs=20)
    for window in ("10s", "1m"):
        steady = {"comm": "steady", "window": window}
        assert page.value("llc_process_references_per_second", **steady) == pytest.approx(
            1000, rel=0.05)
        assert page.value("llc_process_hit_ratio", **steady) == pytest.approx(0.8, abs=0.005)
    assert "than the kernel's table can hold" in daemon.log()


def test_a_soak_with_churn_keeps_memory_and_descriptors_flat(rig, tls, sized):
    daemon = rig.daemon(EXACT["auto"] + sized("", "limits: {retention: 2s}"),
                        interval=sized("1s", "100ms"), pki=tls)
    churn = Churn(rig)
    descriptors = daemon.descriptors()
    quarters = []
    for _ in range(4):
        memory, until = [], time.monotonic() + sized(300, 6)
        while time.monotonic() < until:
            churn.step()
            daemon.page()
            memory.append(own_memory(daemon))
            time.sleep(sized(0.1, 0))
        quarters.append(sorted(memory)[len(memory) // 2])
    print("memory in each quarter:", quarters)
    assert daemon.settled().counts("host") == churn.truth
    assert quarters[3] < quarters[1] + MIB
    eventually(lambda: daemon.descriptors() <= descriptors)
