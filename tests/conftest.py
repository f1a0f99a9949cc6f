import pytest

pytest.register_assert_rewrite("harness")

from harness.rig import Rig  # noqa: E402


@pytest.fixture
def rig():
    with Rig() as opened:
        yield opened
