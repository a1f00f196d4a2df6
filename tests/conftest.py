import pytest

from tests.cast import Cast
from tests.modelling.study import restart_texts


@pytest.fixture
def cast(db):
    restart_texts()
    return Cast()
