import pytest

from tests.cast import Cast
from tests.models_app.study import restart_texts


@pytest.fixture
def cast(db):
    restart_texts()
    return Cast()
