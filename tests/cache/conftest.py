"""A test names its machine with the `on` mark. The tests of one machine share one boot."""

import contextlib
import re

import pytest

pytest.register_assert_rewrite("modelled")

from harness.rig import PlainRig  # noqa: E402
from modelled.guest import Guest  # noqa: E402
from modelled.machine import Machine  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--short", action="store_true",
                     help="use each test's first machine only, and shorten or leave out long tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: left out by --short")
    config.addinivalue_line("markers", "on(*machines): each is CPU-KERNEL, such as intel-6.1")


def pytest_report_header():
    return "The caches and the PMU are modelled. These tests validate nothing on silicon."


def pytest_generate_tests(metafunc):
    if mark := metafunc.definition.get_closest_marker("on"):
        short = metafunc.config.getoption("--short")
        metafunc.parametrize("machine_name", mark.args[:1] if short else mark.args)


@pytest.fixture(scope="session")
def booted():
    """Boots a machine on first use. Only one runs at a time, since an idle one still ticks."""
    running = {}

    def machine(name):
        if name not in running or not running[name].is_running():
            running.clear()
            stack.close()
            running[name] = stack.enter_context(Machine(*name.split("-")))
        return running[name]
    with contextlib.ExitStack() as stack:
        yield machine


def pytest_collection_modifyitems(config, items):
    if config.getoption("--short"):
        items[:] = [item for item in items if not item.get_closest_marker("long")]
    items.sort(key=lambda item: item.callspec.params["machine_name"]
               if item.get_closest_marker("on") else "")


@pytest.fixture
def guest(booted, machine_name):
    machine = booted(machine_name)
    already_logged = len(machine.log())
    with Guest(machine) as opened:
        yield opened
    log = machine.log()[already_logged:]
    assert not re.search(r"WARNING|BUG|NMI received", log), log


@pytest.fixture
def host_rig():
    with PlainRig() as opened:
        yield opened
