"""A CPU changes between counting and sampling, with real NMIs, and no event is lost or doubled."""

import pytest
from modelled.guest import EVENTS, served
from modelled.ledger import CPUS
from modelled.machine import KIB


def exact_cpus(page):
    return {cpu for cpu in CPUS if page.value("llc_cpu_exact", cpu=cpu) == 1}


def changes(page):
    return page.total("llc_method_changes_total")


def await_calm(daemon):
    daemon.await_page(lambda page: exact_cpus(page) == {0, 1})
    return daemon.settled()


@pytest.mark.on("intel-6.1", "amd-6.12")
def test_a_storm_moves_its_cpu_alone_to_sampling_and_it_returns(guest):
    daemon = guest.daemon()
    before = await_calm(daemon)
    bystander = guest.spawn("llc-traffic -k 8192 -b 0.05 -p 0.1 chase", "bystander.service", cpu=0)
    storm = guest.spawn("llc-traffic pingpong", "storm.service", cpu=1)
    daemon.await_page(lambda page: 1 not in exact_cpus(page))
    during = daemon.settled()
    assert exact_cpus(during) == {0} and during.value("llc_cpus_exact") == 1
    storm.kill()
    bystander.kill()
    after = await_calm(daemon)
    assert changes(after) - changes(before) == 2
    assert served(after, "process", pid=bystander.pid) == pytest.approx(
        bystander.truth().of(EVENTS), rel=0.005)


@pytest.mark.on("amd-6.12")
def test_a_thousand_changes_of_method_count_each_event_once(guest):
    # With such small caches the storms miss often, and the short period turns that into NMIs.
    guest.ledger.resize_caches(4 * KIB, 8 * KIB)
    daemon = guest.daemon("interval: 100ms\nsampling: {period: 401}")

    def reading():
        """A page, and the model's counts of each CPU from before and after its figures."""
        await_calm(daemon)
        earlier = [guest.ledger.cpu(cpu) for cpu in CPUS]
        guest.sleep(0.25)  # Two collections pass meanwhile.
        page = daemon.page()
        return page, earlier, [guest.ledger.cpu(cpu) for cpu in CPUS]
    first, before_first, after_first = reading()
    storms = [guest.spawn(f"llc-traffic -b 0.03 -p {pause} pingpong", "storm.service", cpu)
              for cpu, pause in zip(CPUS, (0.47, 0.49))]
    for _ in range(60):
        guest.sleep(5)
        if changes(daemon.page()) - changes(first) > 1000:
            break
    for storm in storms:
        storm.kill()
    last, before_last, after_last = reading()

    def growth(name, **labels):
        return last.total(name, **labels) - first.total(name, **labels)
    print(f"{growth('llc_method_changes_total'):.0f} changes of method, "
          f"{growth('llc_event_samples_total'):.0f} samples")
    assert growth("llc_method_changes_total") > 1000
    assert growth("llc_event_samples_total") > 10_000
    assert growth("llc_event_throttles_total") == 0

    def assert_is_the_models(count, event, cpus):
        least = sum(getattr(before_last[cpu] - after_first[cpu], event) for cpu in cpus)
        most = sum(getattr(after_last[cpu] - before_first[cpu], event) for cpu in cpus)
        print(f"{event} on {cpus}: {count:.0f}, and by the model {least} to {most}")
        assert least <= count <= most < least * 1.02

    for event in ("references", "misses"):
        for cpu in CPUS:
            assert_is_the_models(growth(f"llc_cpu_{event}_total", cpu=cpu), event, [cpu])
    for event in EVENTS:
        counter = growth(f"llc_host_{event}_total")
        assert_is_the_models(counter, event, CPUS)
        unattributed = growth("llc_event_unattributed_total", event=event)
        for scope in ("process", "cgroup"):
            attributed = growth(f"llc_{scope}_{event}_total")
            print(f"  by {scope}: {attributed:.0f} + {unattributed:.0f} unattributed")
            assert attributed + unattributed == pytest.approx(counter, rel=1e-4)
