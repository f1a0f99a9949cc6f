"""Ordinary programs share the two CPUs, and each one's figures are held against the ledger."""

import pytest
from harness.perf import perf_counts
from modelled.guest import EVENTS, served
from modelled.machine import KIB, MIB

# The shell has a sort and a gzip of its own, so these are named by path.
PROGRAMS = {
    "sort": "/usr/bin/sort --parallel=1 -o /dev/null /tmp/lines",
    "gzip": "/usr/bin/gzip -1 -kf /tmp/bytes",
    "python": "python3 -S -c 'd = {}\nfor i in range(150000): d[i * 7919 % 50021] = str(i)'",
    "chase": "llc-traffic -k 3072 -s 5000000 chase",
}
PERF_NAMES = {"references": "cache-references", "misses": "cache-misses",
              "instructions": "instructions", "cycles": "cycles"}


@pytest.fixture(autouse=True)
def inputs(guest):
    # The programs are small, so the caches are too.
    guest.ledger.resize_caches(64 * KIB, 2 * MIB)
    guest.output("[ -e /tmp/bytes ] || { head -c 2000000 /usr/bin/perf >/tmp/bytes && "
                 "head -c 3000000 /usr/bin/python3 | tr '\\0' '\\n' | head -n 150000 >/tmp/lines; }")


def run_programs(guest):
    started = {name: guest.spawn(command, f"{name}.service") for name, command in PROGRAMS.items()}
    for process in started.values():
        process.wait()
    return started


def assert_counts(page, programs, tolerance):
    ratios = {(name, event): count / getattr(process.truth(), event)
              for name, process in programs.items()
              for event, count in served(page, "process", pid=process.pid).items()}
    print("served / ledger:", {key: round(ratio, 4) for key, ratio in ratios.items()})
    assert ratios == pytest.approx(dict.fromkeys(ratios, 1), abs=tolerance)
    for process in programs.values():
        assert served(page, "cgroup", cgroup=process.cgroup) == pytest.approx(
            process.truth().of(EVENTS), rel=tolerance + 0.01)


def ratio_errors(page, programs):
    """For each program, how far its hit ratio is from the ledger's, and the margin served."""
    errors = {}
    for name, process in programs.items():
        ratio, margin = (page.value(f"llc_cgroup_hit_ratio{suffix}", cgroup=process.cgroup,
                                    window="5m") for suffix in ("", "_margin"))
        print(f"{name}: {ratio:.4f} ± {margin:.4f} for a true {process.truth().hit_ratio:.4f}")
        errors[name] = abs(ratio - process.truth().hit_ratio), margin
    return errors


def run_beside_perf(guest, daemon, tolerance):
    """Runs the programs, and holds the host's totals against those of `perf stat -a`."""
    guest.output("rm -f /tmp/control /tmp/done && mkfifo /tmp/control /tmp/done")
    perf = guest.spawn("perf stat -a -x, -D -1 --control fifo:/tmp/control,/tmp/done "
                       f"-e {','.join(PERF_NAMES.values())}")
    guest.output("echo ping >/tmp/control && read -r _ </tmp/done")
    before = daemon.settled()
    guest.output("echo enable >/tmp/control && read -r _ </tmp/done")
    programs = run_programs(guest)
    guest.output("echo disable >/tmp/control && read -r _ </tmp/done")
    page = daemon.settled()
    perf.signal("INT")
    guest.run(f"wait {perf.pid}")
    counts = perf_counts(perf.text())
    ratios = {event: (served(page, "host")[event] - served(before, "host")[event]) / counts[name]
              for event, name in PERF_NAMES.items()}
    print("host / perf:", ratios)
    assert ratios == pytest.approx(dict.fromkeys(EVENTS, 1), abs=tolerance)
    return page, programs


@pytest.mark.on("intel-6.1", "amd-6.12", "hybrid-6.12")
def test_default_settings_are_within_half_a_percent(guest):
    daemon = guest.daemon()
    programs = run_programs(guest)
    assert_counts(daemon.settled(), programs, 0.005)


@pytest.mark.on("intel-6.1")
def test_count_mode_is_within_half_a_percent(guest):
    page, programs = run_beside_perf(guest, guest.daemon("mode: count"), 0.02)
    assert_counts(page, programs, 0.005)
    for error, margin in ratio_errors(page, programs).values():
        assert error < 0.005 and margin == 0


@pytest.mark.on("intel-6.1", "hybrid-6.12")
def test_the_truth_is_inside_the_margin_when_sampling(guest):
    page, programs = run_beside_perf(guest, guest.daemon("mode: sample"), 0.02)
    for error, margin in ratio_errors(page, programs).values():
        assert error <= margin


@pytest.mark.on("intel-6.12")
def test_count_mode_on_two_counters(guest):
    guest.limit_counters(2)
    page, programs = run_beside_perf(guest, guest.daemon("mode: count"), 0.1)
    assert 0.3 < page.value("llc_event_running_ratio", event="misses") < 0.7
    ratio_errors(page, programs)
    assert_counts(page, programs, 0.1)


@pytest.mark.on("intel-6.12")
def test_sample_mode_on_two_counters(guest):
    guest.limit_counters(2)
    page, programs = run_beside_perf(guest, guest.daemon("mode: sample"), 0.1)
    assert 0.3 < page.value("llc_event_running_ratio", event="misses") < 0.7
    for error, margin in ratio_errors(page, programs).values():
        assert error <= margin
