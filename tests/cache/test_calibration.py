"""`check --calibrate` tells last-level events from the L2's, whatever sysfs says of the sizes."""

import pytest
from modelled.machine import KIB, MIB

# sysfs goes on stating 4 and 16 MiB on Intel, and 512 KiB and 32 MiB on AMD.
OTHER_SIZES = {"intel": (1 * MIB, 8 * MIB), "amd": (2 * MIB, 12 * MIB)}


def assert_last_level(guest):
    status, report = guest.check("--calibrate")
    assert (status, report["level"], report["calibration"]["verdict"]) == (0, "l3", "last-level"), \
        report


@pytest.mark.on("intel-6.1", "amd-6.12")
def test_the_automatic_events_pass(guest):
    assert_last_level(guest)


@pytest.mark.on("amd-6.12", "intel-6.1")
def test_they_pass_when_sysfs_states_the_wrong_sizes(guest):
    l2_bytes, llc_bytes = OTHER_SIZES[guest.machine.cpu]
    stated = guest.output("cat /sys/devices/system/cpu/cpu0/cache/index[23]/size").split()
    assert not {f"{l2_bytes // KIB}K", f"{llc_bytes // KIB}K"} & set(stated)
    guest.ledger.resize_caches(l2_bytes, llc_bytes)
    assert_last_level(guest)


@pytest.mark.on("amd-6.12")
def test_the_generic_events_of_amd_fail_because_they_count_the_l2(guest):
    status, report = guest.check("--calibrate --events.references generic --events.misses generic")
    assert (status, report["calibration"]["verdict"]) == (1, "l2"), report
    failure, = (finding for finding in report["checks"] if finding["status"] == "fail")
    assert "L2" in failure["detail"] and failure["remedy"]
