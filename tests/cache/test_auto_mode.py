"""A CPU changes between counting and sampling, with real NMIs, and no event is lost or doubled."""

import pytest
from modelled.checks import assert_exact, hit_ratio_of
from modelled.guest import EVENTS, exact_cpus, served
from modelled.ledger import CPUS
from modelled.machine import KIB

KERNEL_TICKS_PER_SECOND = 250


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
    assert_exact(after, bystander)


@pytest.mark.on("intel-6.1")
def test_switches_inside_one_process_leave_its_cpu_exact(guest):
    daemon = guest.daemon()
    before = await_calm(daemon)
    server = guest.spawn("llc-traffic -b 2 -r 1 threads", cpu=1)
    server.wait()
    after = daemon.settled()
    assert changes(after) == changes(before)
    assert_exact(after, server)


@pytest.mark.on("amd-6.12", "intel-6.1")
def test_free_running_counters_are_charged_on_a_sampled_cpu_too(guest):
    guest.ledger.resize_caches(64 * KIB, 512 * KIB)
    # At the default rate the spinner's cycles get 65 samples, which can be a quarter off by chance.
    daemon = guest.daemon("sampling: {rate: 1000}")
    storm = guest.spawn("llc-traffic pingpong", "storm.service", cpu=1)
    daemon.await_page(lambda page: 1 not in exact_cpus(page))
    # Their cycles per instruction differ manyfold, so a smear between them would show.
    loads = [guest.spawn(f"llc-traffic -b 8 -r 1 {words}", cpu=1)
             for words in ("-k 8192 chase", "spin")]
    for load in loads:
        load.wait()
    page = daemon.settled()
    storm.kill()
    events = ("instructions", "cycles")
    for load in loads:
        print(served(page, "process", events, pid=load.pid), load.truth().of(events))
        assert served(page, "process", events, pid=load.pid) == pytest.approx(
            load.truth().of(events), rel=0.25)


@pytest.mark.on("intel-6.1")
def test_a_sampled_cpu_gives_back_what_it_borrowed_when_others_need_it(guest):
    guest.change_pmu("skylake")
    daemon = guest.daemon()
    storm = guest.spawn("llc-traffic pingpong", "storm.service", cpu=1)
    daemon.await_page(lambda page: 1 not in exact_cpus(page))
    guest.spawn("perf stat -a -e '{cache-references,cache-misses}'", cpu=0)
    daemon.await_page(lambda page: not page.series("llc_host_cycles_total"))
    page = daemon.settled()
    assert page.value("llc_event_running_ratio", event="misses") == pytest.approx(1, abs=0.005)
    assert page.series("llc_host_hit_ratio") and not page.series("llc_host_cycles_total")

    # The tick in which the CPU goes back to counting has no cycles either.
    spinner = guest.spawn("llc-traffic spin", cpu=1)
    storm.kill()
    await_calm(daemon)
    spinner.kill()
    instructions, cycles = served(daemon.settled(), "process", ("instructions", "cycles"),
                                  pid=spinner.pid).values()
    truth = spinner.truth()
    assert instructions / cycles == pytest.approx(truth.instructions / truth.cycles, rel=0.05)


@pytest.mark.on("intel-6.1", "amd-6.12")
def test_at_one_sample_a_tick_a_storm_is_counted_until_the_limit_is_raised(guest):
    guest.ledger.resize_caches(64 * KIB, 512 * KIB)
    daemon = guest.daemon()
    guest.spawn("llc-traffic pingpong", "storm.service", cpu=1)
    daemon.await_page(lambda page: 1 not in exact_cpus(page))
    guest.limit_samples(KERNEL_TICKS_PER_SECOND)
    await_calm(daemon)
    load = guest.spawn("llc-traffic -k 1024 -b 2 -r 1 chase", "load.service", cpu=1)
    load.wait()
    page = daemon.settled()
    assert_exact(page, load)
    assert hit_ratio_of(page, load) == (pytest.approx(load.truth().hit_ratio, abs=0.005), 0)
    assert "too low for any sampling" in daemon.log()
    guest.limit_samples(100_000)
    daemon.await_page(lambda page: 1 not in exact_cpus(page))


@pytest.mark.on("amd-6.12")
def test_a_thousand_changes_of_method_count_each_event_once(guest):
    # With such small caches the storms miss often, and the short period turns that into NMIs.
    guest.ledger.resize_caches(4 * KIB, 8 * KIB)
    daemon = guest.daemon("interval: 100ms\nsampling: {period: 401}")

    def reading():
        """A page, and the model's counts of each CPU from before and after its figures."""
        await_calm(daemon)
        earlier = [guest.ledger.countable(cpu) for cpu in CPUS]
        # The daemon knows an idle CPU's counts only as of its last switch.
        guest.output("taskset -c 0 true; taskset -c 1 true")
        guest.sleep(0.25)  # Two collections pass meanwhile.
        page = daemon.page()
        return page, earlier, [guest.ledger.countable(cpu) for cpu in CPUS]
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
