"""Installing, upgrading and removing the .deb and the RPM."""

from pathlib import Path

from harness import output
from machine import CONFIG, PACKAGE, UNIT, Service, apt, leftovers

# Debian's packages are not in rpm's database, so it cannot see that the libraries are there.
RPM = ["rpm", "--dbpath=/tmp/rpm", "--nodeps"]


def survives(service, upgrade):
    service.restart("windows: [7s]")
    edited, pid = CONFIG.read_text(), service.pid
    upgrade()
    service.await_restart(pid)
    assert CONFIG.read_text() == edited
    assert service.page().value("llc_exporter_window_seconds") == 7
    assert service.show("UnitFileState") == "enabled"


def test_an_upgrade_from_the_released_deb_keeps_an_edited_configuration(rig):
    apt("install", "/mnt/released.deb")
    service = Service()
    survives(service, lambda: apt("install", PACKAGE))
    assert "cap_dac_read_search" in service.show("AmbientCapabilities")
    apt("purge", "llc-exporter")
    assert leftovers() == "" and service.show("LoadState") == "not-found"


def test_the_rpm_installs_upgrades_and_is_removed(rig):
    output(*RPM, "--install", "/mnt/older.rpm")
    output("systemctl", "enable", "--now", UNIT)
    service = Service()
    survives(service, lambda: output(*RPM, "--upgrade", "/mnt/llc-exporter.rpm"))
    Path(f"{CONFIG}.rpmnew").unlink()
    output(*RPM, "--erase", "llc-exporter")
    assert service.show("LoadState") == "not-found" and service.pid == 0
    saved = Path(f"{CONFIG}.rpmsave")
    assert "7s" in saved.read_text()
    saved.unlink()
    saved.parent.rmdir()
    assert leftovers() == ""
