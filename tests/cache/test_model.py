"""The rig itself, checked with perf and with arithmetic. The exporter has no part in it."""

import pytest
from harness.perf import perf_counts
from modelled.machine import KIB, MIB


@pytest.mark.on("intel-6.1", "amd-6.12")
def test_a_chase_hits_by_the_share_of_its_memory_that_the_cache_holds(guest):
    guest.ledger.resize_caches(16 * KIB, 2 * MIB)
    chase = guest.spawn("llc-traffic -k 8192 -s 1000000 chase")
    chase.wait()
    assert chase.truth("user").references == pytest.approx(1_000_000, rel=0.02)
    assert chase.truth("user").hit_ratio == pytest.approx(2 / 8, abs=0.02)


@pytest.mark.on("intel-6.1", "hybrid-6.12")
def test_perf_and_the_ledger_agree_on_user_and_kernel_code(guest):
    events = "instructions:u,instructions:k,instructions"
    command = "sh -c 'echo $$ && exec llc-traffic -s 5000 threads'"
    done = guest.run(f"taskset -c 0 perf stat -x, -e {events} {command}")
    pid, counts = int(done.stdout.split()[0]), perf_counts(done.stderr)
    user, kernel, both = (counts[event] for event in events.split(","))
    assert user + kernel == pytest.approx(both, rel=0.01) and user < kernel / 4
    # The ledger also has what the process did before its first exec, and while perf switched it in.
    assert user == pytest.approx(guest.ledger.process(pid, "user").instructions, rel=0.02)
    assert 0.7 < kernel / guest.ledger.process(pid, "kernel").instructions <= 1
