"""A CPU goes from counting to sampling and back on an old kernel."""

import signal

from harness import eventually


def test_each_event_is_accounted_for_once(rig):
    # An emulated charge is slow, so with the default budget this test's own work would be a storm.
    daemon = rig.daemon("counting: {budget: 5%}", interval="300ms", cpu=0)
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
