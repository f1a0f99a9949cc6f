import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness.rig import Rig  # noqa: E402
from harness.tls import Pki  # noqa: E402

# A shell starts a background job with SIGINT ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def rig():
    with Rig() as opened:
        yield opened


@pytest.fixture
def pki(rig):
    return Pki(rig.folder())
