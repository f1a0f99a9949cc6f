import pytest
from scenario import Scenario


@pytest.fixture
def story(tmp_path):
    return Scenario(tmp_path)
