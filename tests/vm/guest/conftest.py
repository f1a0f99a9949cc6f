from pathlib import Path

import pytest
from harness import run
from machine import CONFIG, PACKAGE, UNIT, Service, apt, set_online


@pytest.fixture(autouse=True)
def in_a_guest():
    assert Path("/mnt/run").exists(), "these tests change the machine; use ./dev test vm"
    yield
    if Path("/sys/devices/system/cpu/cpu1").exists():
        set_online(1, True)


@pytest.fixture
def service(rig):
    if not CONFIG.exists():
        apt("install", PACKAGE)
    yield Service()
    run("systemctl", "stop", UNIT)
