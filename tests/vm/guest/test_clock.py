"""The wall clock is stepped."""

import time

import pytest
from harness.daemon import EXACT


def test_windows_and_rates_stay_true(rig):
    daemon = rig.daemon(EXACT["count"] + "windows: [3s]")
    rig.steady("steady", 4, 1)
    for step in (86_400, -86_400):
        time.sleep(2)
        time.clock_settime(time.CLOCK_REALTIME, time.time() + step)
        time.sleep(2)
        page = daemon.page()
        assert page.value("llc_host_references_per_second") == pytest.approx(400, rel=0.1)
        assert page.value("llc_host_hit_ratio") == pytest.approx(0.75, abs=0.01)
        assert daemon.get("/-/healthy")[0] == 200
