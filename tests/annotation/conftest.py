import pytest

from tests.annotated import annotate_many
from tests.annotation.assignments.calls import Caller
from tests.annotation.reports.study import NOTES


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


@pytest.fixture
def notes(cast):
    return annotate_many(cast, NOTES, patient=lambda number: f"zzmrn{number // 2}")
