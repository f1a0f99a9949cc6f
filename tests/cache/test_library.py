"""libllc on its automatic events."""

import pytest
from harness import eventually
from modelled.machine import KIB, MIB, PATIENCE


@pytest.mark.on("intel-6.1", "amd-6.12")
def test_a_region_that_hits_and_one_that_misses_agree_with_the_ledger(guest):
    guest.ledger.resize_caches(64 * KIB, 2 * MIB)
    reader = guest.spawn("llc-reader regions 512 16384", cpu=1)
    points = []
    for number in range(4):
        line = eventually(lambda: reader.text().splitlines()[number:], PATIENCE, 0.5)[0]
        references, misses, level = line.split()
        assert level == "l3"
        points.append((int(references), int(misses), reader.truth()))
        reader.signal("USR1")
    ratios = []
    for start, end in (points[:2], points[2:]):
        references, misses, truth = (after - before for before, after in zip(start, end))
        assert references == pytest.approx(truth.references, rel=0.005)
        assert misses == pytest.approx(truth.misses, abs=0.005 * references)
        ratios.append(1 - misses / references)
    assert ratios[0] > 0.95 and ratios[1] < 0.05
