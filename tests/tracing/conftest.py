import pytest

from tests.tracing.past import Past


@pytest.fixture
def past(tmp_path):
    return Past(tmp_path)
