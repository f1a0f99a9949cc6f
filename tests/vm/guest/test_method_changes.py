"""A CPU goes from counting to sampling and back on an old kernel."""

import os
import signal

from harness import eventually


def test_each_event_is_accounted_for_once(rig):
    rig.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
    os.sched_setaffinity(0, {0})
    # An emulated switch is so slow that charging it takes only a small share of the time.
    daemon = rig.daemon("counting: {budget: 0.1%}", interval="300ms")
    load = rig.load("-n", "steady", "-s", 300, 100, cpu=1)
    storm = rig.switch_storm(1)
    for number, exact in 2 * [(signal.SIGCONT, 0), (signal.SIGSTOP, 1)]:
        storm.process.send_signal(number)
        eventually(lambda: daemon.page().value("llc_cpu_exact", cpu=1) == exact, 90, pause=0.5)
        truth = load.step()
    page = daemon.settled()
    assert page.value("llc_method_changes_total") >= 4
    assert page.total("llc_event_samples_total") > 0
    assert page.counts("host") == page.accounted("process") == truth
