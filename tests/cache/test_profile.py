"""`profile` on a program with one loop that misses and one that hits, beside perf record."""

import re

import pytest
from harness.profile import table_rows
from modelled.machine import KIB, MIB

MISSING, HITTING = "work::missing_loop", "work::hitting_loop"
MISSING_STEPS, HITTING_STEPS = 3_000_000, 6_000_000
PROGRAM = f"llc-functions cache {MISSING_STEPS} {HITTING_STEPS}"


def true_counts(guest):
    """The ledger knows only processes, so each loop's counts are what it adds to a run."""
    def user_counts(command):
        process = guest.spawn(command, cpu=0)
        process.wait()
        return process.truth("user")
    neither, first, both = map(user_counts, (
        "llc-functions cache 0 0", f"llc-functions cache {MISSING_STEPS} 0", PROGRAM))
    return {MISSING: first - neither, HITTING: both - first}


@pytest.mark.on("intel-6.1")
def test_the_missing_loop_leads_and_both_hit_ratios_are_right(guest):
    guest.ledger.resize_caches(64 * KIB, 2 * MIB)
    truth = true_counts(guest)
    report = guest.output(f"llc-exporter profile --rows 0 -- taskset -c 0 {PROGRAM}")
    print(report)
    rows = {row.name.split("(")[0]: row for row in table_rows(report)}
    assert next(iter(rows)) == MISSING and "(level l3)" in report
    for name, true in truth.items():
        row = rows[name]
        print(f"{name}: {row.hit_ratio:.3f} ± {row.margin:.3f} for a true {true.hit_ratio:.3f}")
        assert abs(row.hit_ratio - true.hit_ratio) <= row.margin < 0.2
        assert row.references == pytest.approx(true.references, rel=0.1)
    assert truth[MISSING].hit_ratio < 0.1 and truth[HITTING].hit_ratio > 0.99

    event = re.search(r"Events: \S+ and (\S+)", report)[1]
    guest.output(f"perf record -B -N -e {event} -c 10007 -o /tmp/perf.data taskset -c 0 {PROGRAM}")
    by_perf = re.findall(r"([\d.]+)% +\[.\] (\S+)",
                         guest.output("perf report -i /tmp/perf.data --stdio --sort symbol"))
    print("perf:", by_perf[:5])
    # Below this share a function has only a few samples, so its place is chance.
    least = 0.05
    leaders = {name: float(share) / 100 for share, name in by_perf if float(share) / 100 > least}
    assert list(leaders) == [name for name, row in rows.items() if row.share > least]
    assert leaders == pytest.approx({name: rows[name].share for name in leaders}, abs=0.05)
