import pytest


def pytest_addoption(parser):
    parser.addoption("--short", action="store_true", help="the form that ./dev test all runs")


@pytest.fixture
def tls(pki):
    """TLS with client certificates and a password."""
    pki.configure(users=True, mutual=True)
    return pki


@pytest.fixture
def sized(request):
    return lambda full, short: short if request.config.getoption("--short") else full
