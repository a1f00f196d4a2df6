import pytest

from tests.annotation.assignments.calls import Caller


@pytest.fixture
def first(cast):
    return Caller(cast, cast.first)


@pytest.fixture
def second(cast):
    return Caller(cast, cast.second)


@pytest.fixture
def adjudicator(cast):
    return Caller(cast, cast.adjudicator)


@pytest.fixture
def note(cast):
    note = cast.note("fever and rash")
    cast.batch([note])
    return note


@pytest.fixture
def disputed(note, first, second):
    first.submit(note, "[fever](Sign) and rash")
    second.submit(note, "[fever](Symptom) and rash")
    return note
