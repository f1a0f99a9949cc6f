import pytest


def pytest_addoption(parser):
    parser.addoption("--short", action="store_true", help="the form that CI runs")


@pytest.fixture
def sized(request):
    return lambda full, short: short if request.config.getoption("--short") else full
