"""CPUs that go and come back."""

import signal

import pytest
from harness import eventually
from harness.daemon import EXACT
from machine import set_online


@pytest.mark.parametrize("between_ticks", [False, True], ids=["seen", "between two ticks"])
@pytest.mark.parametrize("mode", EXACT)
def test_a_cpu_counts_again_within_two_intervals_and_no_counter_falls(rig, mode, between_ticks):
    daemon = rig.daemon(EXACT[mode], interval="500ms")
    rig.load(100, 25, cpu=1).finish()
    before = daemon.settled().counters()
    if between_ticks:
        daemon.process.send_signal(signal.SIGSTOP)
    set_online(1, False)
    if not between_ticks:
        eventually(lambda: daemon.page().value("llc_cpus_attached") == 1)
        assert daemon.settled().value("llc_cpus_online") == 1
    set_online(1, True)
    daemon.process.send_signal(signal.SIGCONT)
    daemon.settled()  # two intervals
    rig.load("-n", "after", 40, 4, cpu=1).finish()
    page = daemon.settled()
    assert page.counts("process", comm="after") == (40, 4)
    assert page.counts("cpu", cpu=1) == page.counts("cgroup") == (140, 29)
    assert page.value("llc_cpus_attached") == 2
    assert all(page.counters()[key] >= value for key, value in before.items())


@pytest.mark.parametrize("mode", EXACT)
def test_a_cpu_that_was_offline_at_the_start(rig, mode):
    set_online(1, False)
    daemon = rig.daemon(EXACT[mode])
    set_online(1, True)
    daemon.settled()
    rig.load("-n", "late", 40, 4, cpu=1).finish()
    assert daemon.settled().counts("process", comm="late") == (40, 4)
