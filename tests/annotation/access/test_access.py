import pytest
from django.http import Http404

from annotation.access import blinding, visibility
from annotation.errors import NotAllowed
from annotation.models import AuditEntry, Note, Reveal
from tests.exposures import see_markup
from tests.marked import marked

TEXT, FEVER = marked("Has [fever](Sign).")
NOTHING = marked(TEXT)[1]


@pytest.fixture
def everything(cast):
    """One person who holds every role."""
    return cast.member("everything", is_researcher=True, is_annotator=True, is_adjudicator=True)


@pytest.fixture
def note(cast, everything):
    note = cast.note(TEXT)
    cast.batch([note], [everything, cast.second])
    cast.hand_in(cast.second, note, FEVER)
    return note


def test_a_researcher_is_blind_to_a_note_until_they_submit_it(cast, everything, note):
    assert not visibility.assignments(everything).exists()
    assert not visibility.resolutions(everything).exists()
    with pytest.raises(NotAllowed):
        see_markup(everything, [note.pk])
    cast.hand_in(everything, note, NOTHING)
    assert visibility.assignments(everything).count() == 2


def test_the_operator_is_not_blinded(cast, note):
    assert visibility.assignments(cast.operator).count() == 2


def test_an_annotator_of_an_item_cannot_adjudicate_it(cast, everything, note):
    cast.hand_in(everything, note, NOTHING)
    assert not visibility.adjudicable(everything).exists()
    assert visibility.adjudicable(cast.adjudicator).count() == 1


def test_seeing_markup_bars_a_later_blind_assignment(cast, everything):
    seen, unseen = cast.note("Seen."), cast.note("Unseen.")
    see_markup(everything, [seen.pk])
    assert list(blinding.unexposed(everything.member, Note.objects.all())) == [unseen]


def test_an_annotator_reads_only_the_notes_given_to_them_and_each_read_is_audited(cast, note):
    assert visibility.read_note(cast.second, note.pk) == note
    assert AuditEntry.objects.get(action="read note", note_id=note.pk).who == "second"
    with pytest.raises(Http404):
        visibility.read_note(cast.first, note.pk)


def test_one_call_leaves_out_blind_notes_records_the_rest_and_audits(cast, everything, note):
    other = cast.note(TEXT + " Again.")
    cast.batch([other], [cast.first, cast.second])
    cast.hand_in(cast.first, other, FEVER)
    shown = blinding.show(everything, cast.project.items.all(), "listed items", count_as="items")
    assert [item.note for item in shown] == [other]
    assert list(blinding.unexposed(everything.member, Note.objects.all())) == [note]
    assert Reveal.objects.get().entry.item.note == other
    assert AuditEntry.objects.get(action="listed items").details == {"items": 1}


def test_a_look_that_shows_no_markup_leaves_the_work_independent(cast, note):
    blinding.show(cast.researcher, cast.project.items.all(), "listed items", markup=False)
    assert not blinding.unexposed(cast.researcher.member, Note.objects.all()).exists()
    assert not Reveal.objects.exists()
