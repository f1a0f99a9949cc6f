"""./dev test hardware has to work on the first machine with counters that it meets."""

import re

import pytest


@pytest.mark.long
@pytest.mark.on("intel-6.12")
def test_the_hardware_suite_passes_and_says_that_the_cache_is_modelled(guest):
    suite = guest.spawn("env LLC_BUILD=/usr/bin PYTHONPATH=/tests python3 -m hardware")
    suite.wait()
    report = suite.text()
    print(report)
    assert "The cache is MODELLED" in report
    assert re.findall(r"^(\w+(?: \w+)?) +passed:", report, re.M) == [
        "calibration", "auto mode", "count mode", "sample mode", "neighbour", "room",
        "displacement", "recording"]
    assert re.search(r"^counters +the PMU counts .* room for another pair", report, re.M)
    # Either handler runs hundreds of instructions at the least, and each takes the guest 8 ns.
    assert int(re.search(r"(-?\d+) ns a sample", report)[1]) > 1000
    assert int(re.search(r"([-+]\d+) ns in count mode", report)[1]) > 1000
