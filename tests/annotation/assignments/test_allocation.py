from collections import Counter
from itertools import combinations

import pytest

from annotation.assignments.allocation import (
    next_assignment,
    offer_again,
    reallocate_skipped,
    release_work_of,
    resume_skipped,
)
from annotation.batches.actions import Pick, close_batch, create_batch
from annotation.batches.staffing import Staffing
from annotation.errors import Conflict, UserError
from annotation.models import Assignment, Patient, Resolution
from tests.annotation.batches.working import batch_of, do_all, notes_of
from tests.cast import Cast
from tests.exposures import see_markup


def test_an_open_item_is_given_again_until_it_is_handed_in(cast):
    batch_of(cast, notes_of(cast, 2))
    assert next_assignment(by=cast.first) == next_assignment(by=cast.first)
    assert len(do_all(cast, cast.first)) == 2


def test_no_item_goes_to_more_people_than_wanted(cast):
    third = cast.member("third", is_annotator=True)
    batch_of(cast, notes_of(cast, 3), [cast.first, cast.second, third], balanced=False)
    assert [len(do_all(cast, who)) for who in (cast.first, cast.second, third)] == [3, 3, 0]


def test_balanced_pairs_share_equally_however_fast_each_works(cast):
    team = [cast.first, cast.second, *(cast.member(name, is_annotator=True) for name in ("third", "fourth"))]
    batch_of(cast, notes_of(cast, 12), team)
    done = [set(do_all(cast, who)) for who in team]
    assert Counter(len(one & other) for one, other in combinations(done, 2)) == {2: 6}


def test_all_label_the_overlap_and_one_labels_the_rest(cast):
    batch_of(cast, notes_of(cast, 5), per_item=1, overlap=2, rest_by=(cast.second.member.pk,))
    assert [len(do_all(cast, who)) for who in (cast.first, cast.second)] == [2, 5]


def test_a_place_kept_for_someone_since_exposed_goes_to_another(cast):
    third = cast.member("third", is_annotator=True)
    notes = notes_of(cast, 3)
    batch_of(cast, notes, [cast.first, cast.second, third])
    see_markup(third, [note.pk for note in notes])
    assert [len(do_all(cast, who)) for who in (cast.first, cast.second, third)] == [3, 3, 0]


def test_nobody_gets_an_item_twice_except_in_a_top_up(cast):
    notes = notes_of(cast, 1)
    batch_of(cast, notes)
    batch_of(cast, notes)
    assert len(do_all(cast, cast.first)) == 1
    batch_of(cast, notes, asks_about=["Drug"])
    assert len(do_all(cast, cast.first)) == 1


def skip(who):
    assignment = next_assignment(by=who)
    assignment.state = Assignment.State.SKIPPED
    assignment.save()
    reallocate_skipped(by=who, assignment=assignment)
    return assignment


def test_a_skipped_item_goes_to_someone_else_and_cannot_then_be_resumed(cast):
    batch_of(cast, notes_of(cast, 1), per_item=1, balanced=False)
    skipped = skip(cast.first)
    assert next_assignment(by=cast.first) is None
    assert next_assignment(by=cast.second).item_id == skipped.item_id
    with pytest.raises(Conflict):
        resume_skipped(by=cast.first, assignment=skipped)


def test_resuming_a_skipped_item_takes_its_place_back(cast):
    batch_of(cast, notes_of(cast, 1), per_item=1, balanced=False)
    resume_skipped(by=cast.first, assignment=skip(cast.first))
    assert next_assignment(by=cast.second) is None


def test_a_skip_that_nobody_could_take_waits_for_the_researcher(cast):
    batch_of(cast, notes_of(cast, 1))
    skipped = skip(cast.first)
    do_all(cast, cast.second)
    assert Resolution.objects.get().how == "single"
    third = cast.member("third", is_annotator=True)
    for _ in range(2):
        offer_again(by=cast.researcher, assignment_ids=[skipped.pk], to=third.member)
    assert len(do_all(cast, third)) == 1
    assert Resolution.objects.get().how == "unanimous"


def test_a_leavers_submitted_work_stays_and_the_rest_moves(cast):
    batch_of(cast, notes_of(cast, 3))
    do_all(cast, cast.first, most=1)
    next_assignment(by=cast.first)
    third = cast.member("third", is_annotator=True)
    release_work_of(by=cast.researcher, member=cast.first.member, to=third.member)
    assert next_assignment(by=cast.first) is None
    assert [len(do_all(cast, who)) for who in (cast.second, third)] == [3, 2]


def test_closing_withdraws_open_work_and_resolves_what_is_in(cast):
    batch = batch_of(cast, notes_of(cast, 2))
    do_all(cast, cast.first, most=1)
    next_assignment(by=cast.second)
    close_batch(by=cast.researcher, batch=batch)
    assert next_assignment(by=cast.second) is None
    assert Resolution.objects.get().how == "single"


def test_a_test_batch_reserves_its_patients_and_refuses_those_of_a_pilot(cast):
    notes = notes_of(cast, 2)
    batch_of(cast, notes[:1], use="pilot")
    with pytest.raises(UserError, match="already reserved"):
        batch_of(cast, notes, use="test")
    batch_of(cast, notes[1:], use="test")
    assert list(Patient.objects.order_by("pk").values_list("split", flat=True)) == ["train", "test"]


def test_claiming_takes_a_handful_of_queries(cast, django_assert_max_num_queries):
    batch_of(cast, notes_of(cast, 3))
    with django_assert_max_num_queries(10):
        next_assignment(by=cast.first)


def test_a_batch_cannot_hold_another_projects_note(cast):
    foreign = Cast("Other").note("Cough.")
    with pytest.raises(UserError, match="no longer in the project"):
        create_batch(
            by=cast.researcher,
            name="",
            picks=[Pick(foreign.pk)],
            staffing=Staffing((cast.first.member.pk,), 1),
        )
