"""Previews, counts and lists of people follow what has happened since."""

import pytest
from django.core.files.base import ContentFile

from annotation.assignments.allocation import next_assignment
from annotation.batches.draws import preview_draw
from annotation.batches.recipe import SamplingRecipe, Stratum
from annotation.batches.staffing import Staffing
from annotation.errors import UserError
from annotation.formats.notes.columns import NoteOptions
from annotation.models import Member, Purpose
from annotation.projects.versions import save_lexicon
from annotation.text.lexicon import Lexicon
from annotation.text.markup import Markup
from annotation.transfer import actions as transfers
from goldnote.accounts.administration import set_active
from tests.annotation.assignments.calls import Caller
from tests.annotation.batches.working import batch_of, do_all, notes_of, url
from tests.cast import run_waiting_jobs


def import_table(cast, table):
    upload = transfers.open_transfer(
        by=cast.researcher, kind="notes", files=[ContentFile(table.encode(), name="notes.csv")]
    )
    transfers.start_transfer(by=cast.researcher, transfer=upload, options=NoteOptions())
    run_waiting_jobs()


def previewed(cast, stratum):
    staffing = Staffing((cast.first.member.pk, cast.second.member.pk))
    draw = preview_draw(by=cast.researcher, name="", recipe=SamplingRecipe((stratum,)), staffing=staffing)
    run_waiting_jobs()
    return url(cast, "draw", draw.pk)


def shown(cast, name, *ids):
    return cast.client(cast.researcher).get(url(cast, name, *ids))


def deactivate(who):
    set_active(by=None, user=who.member.user, is_active=False)


@pytest.mark.parametrize("column", ["patient_id", "site"])
def test_a_preview_cannot_start_once_its_notes_have_gained_details(cast, column):
    import_table(cast, "note_id,text\na,Cough.\nb,Fever.\n")
    client, address = cast.client(cast.researcher), previewed(cast, Stratum("All"))
    assert "Start the batch" in client.get(address).text
    import_table(cast, f"note_id,{column},text\na,one,Cough.\nb,one,Fever.\n")
    page = client.get(address).text
    assert "out of date" in page
    assert "Start the batch" not in page
    assert "has not started" in client.post(address).text
    assert not cast.project.batches.exists()


@pytest.mark.parametrize(
    ("stratum", "starts"), [(Stratum("Hits", "lexicon", targets=("Symptom",)), False), (Stratum("All"), True)]
)
def test_a_new_lexicon_outdates_only_a_preview_that_used_it(cast, stratum, starts):
    notes_of(cast, 2)
    save_lexicon(by=cast.researcher, lexicon=Lexicon().adding("Symptom", phrases=["cough"]))
    address = previewed(cast, stratum)
    save_lexicon(by=cast.researcher, lexicon=Lexicon().adding("Symptom", phrases=["fever"]))
    cast.client(cast.researcher).post(address)
    assert cast.project.batches.exists() == starts


def test_overview_and_progress_count_skipped_and_imported_work_alike(cast):
    skipped, done, waiting, imported = notes_of(cast, 4)
    cast.batch([imported], [cast.first], purpose=Purpose.IMPORTED)
    cast.hand_in(cast.first, imported, Markup())
    batch_of(cast, [skipped, done, waiting])
    next_assignment(by=cast.first)
    Caller(cast, cast.first).skip(skipped, reason="Unreadable.")
    do_all(cast, cast.first, most=1)
    progress = shown(cast, "dashboard").context
    assert (progress["submitted"], progress["left"], progress["imported"]) == (1, 4, 1)
    assert "1 submission in, 4 to go. 1 annotation imported." in shown(cast, "project").text


@pytest.mark.parametrize("page", ["new_batch", "top_up", "second_look", "practice"])
def test_a_deactivated_person_is_not_offered(cast, page):
    deactivate(cast.second)
    field = shown(cast, page).context["form"].fields["annotators"]
    assert list(field.queryset) == list(field.initial) == [cast.first.member]


def test_a_deactivated_person_cannot_be_given_a_batch(cast):
    deactivate(cast.second)
    with pytest.raises(UserError, match="second is not one of this project's active annotators"):
        batch_of(cast, notes_of(cast, 1))


def test_neither_deactivated_people_nor_imported_names_count_as_staff(cast):
    batch = batch_of(cast, notes_of(cast, 2))
    Member.objects.create(project=cast.project, name="imported", is_annotator=True)
    next_assignment(by=cast.second)
    deactivate(cast.second), deactivate(cast.adjudicator)
    assert "1 annotator and 0 adjudicators." in shown(cast, "project").text
    page = shown(cast, "batch", batch.pk).context
    assert (page["stalled"], page["unfillable"], page["lacking_adjudicator"]) == (1, 1, 2)


def test_places_kept_for_a_deactivated_person_go_to_the_others(cast):
    batch_of(cast, notes_of(cast, 4), per_item=1)
    deactivate(cast.second)
    assert len(do_all(cast, cast.first)) == 4
