"""How often a tick interrupts a busy CPU, by the kernel's own count of function calls.

On an idle CPU that count also holds every wake-up of a kernel thread, so it says nothing about us.
`./dev bench calls` measures that case from the daemon's system calls.
"""

import time
from pathlib import Path

import pytest
from harness.daemon import EXACT

TICKS = 30
FOUR_EVENTS = "events: {extra: {faults: major-faults, moves: alignment-faults}}\n"


def calls_to_cpu_1():
    line, = (line for line in Path("/proc/interrupts").read_text().splitlines() if "CAL:" in line)
    return int(line.split()[2])


def calls_per_tick(rig, config=""):
    """The guest's other work can only add calls, so this is the least of three measurements."""
    def measure():
        before, start = calls_to_cpu_1(), time.monotonic()
        time.sleep(TICKS / 10)
        return (calls_to_cpu_1() - before) / (10 * (time.monotonic() - start))
    rig.daemon(FOUR_EVENTS + EXACT["auto"] + config, cpu=0).settled()
    calls = sorted(measure() for _ in range(3))
    print(f"{calls} calls to CPU 1 in each tick")
    return calls[0]


@pytest.fixture
def busy(rig):
    rig.spawn("sh", "-c", "while :; do :; done", cpu=1)


def test_a_busy_cpu_gets_one_call(rig, busy):
    assert 0.5 < calls_per_tick(rig) < 1.5


def test_an_excluded_cpu_gets_none_however_busy(rig, busy):
    assert calls_per_tick(rig, "cpus: {exclude: 1}") < 0.5
