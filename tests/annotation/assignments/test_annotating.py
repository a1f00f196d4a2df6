import pytest
from msgspec.structs import replace

from annotation.batches.actions import Pick, close_batch, create_batch
from annotation.batches.staffing import Staffing
from annotation.models import AuditEntry, Exposure, Purpose, Submission
from annotation.projects.versions import save_scheme
from annotation.text.scheme import Label, Question
from tests.annotation.assignments.calls import labels, outcome
from tests.annotation.transfer.commands import goldnote
from tests.cast import SCHEME
from tests.exposures import see_markup
from tests.marked import marked

SIGN, SYMPTOM = "[fever](Sign) and rash", "[fever](Symptom) and rash"


def span(**fields):
    return {"id": "T1", "label": "Sign", "ranges": [[0, 5]], **fields}


def hand_out(cast, picks, **batch):
    staffing = Staffing(annotators=(cast.first.member.pk, cast.second.member.pk))
    return create_batch(by=cast.researcher, name="", picks=picks, staffing=staffing, **batch)


def test_a_repeated_save_or_submission_counts_once(cast, note, first):
    for _ in range(2):
        assert first.save(note, SIGN, request="a", revision=0, seconds=5).json() == {"revision": 1}
    for _ in range(2):
        assert first.submit(note, SIGN, request="b", revision=1, seconds=2).json()["revision"] == 2
    assert (cast.assignment(cast.first, note).seconds, Submission.objects.count()) == (7, 1)


def test_a_stale_tab_gets_a_conflict_and_overwrites_nothing(cast, note, first):
    first.save(note, SIGN)
    for send in (first.save, first.submit):
        assert send(note, SYMPTOM, revision=0).status_code == 409
    assert first.skip(note, revision=0, reason="Blank").status_code == 409
    assert cast.assignment(cast.first, note).draft == marked(SIGN)[1].to_json()


@pytest.mark.parametrize(
    "markup",
    [
        [],
        {"spans": [span(ranges=[[0, 99]])]},
        {"spans": [span(ranges=[[-1, 3]])]},
        {"spans": [span(ranges=[[3, 3]])]},
        {"spans": [span(ranges=[])]},
        {"spans": [span(ranges=[[6, 9], [0, 5]])]},
        {"spans": [span(), span()]},
        {"spans": [span(comment="a\0b")]},
        {"spans": [span(comment="\ud800")]},
    ],
)
def test_markup_that_could_not_be_drawn_is_refused(cast, note, first, markup):
    assert first.save(note, markup).status_code == 400
    assert cast.assignment(cast.first, note).revision == 0


@pytest.mark.parametrize(
    ("markup", "cause"),
    [
        ({"spans": [span(label="Other")]}, "no label"),
        ({"spans": [span(ranges=[[5, 6]])]}, "white space"),
        ({"spans": [span(attributes={"negated": "very"})]}, "no attribute"),
        ({"answers": {"urgent": ["yes", "no"]}}, "takes these answers"),
        (
            {
                "spans": [span()],
                "relations": [{"id": "R", "label": "treats", "source": "T1", "target": "T2"}],
            },
            "not there",
        ),
        (
            {
                "spans": [span(), span(id="T2")],
                "relations": [{"id": "R", "label": "treats", "source": "T1", "target": "T2"}],
            },
            "does not allow",
        ),
    ],
)
def test_a_submission_is_checked_against_the_scheme_but_a_draft_is_kept(note, first, markup, cause):
    assert first.save(note, markup).status_code == 200
    assert cause in first.submit(note, markup).json()["detail"]
    assert not Submission.objects.exists()


def test_what_was_added_to_the_scheme_after_an_item_was_shown_is_not_reviewed(cast, note, first, second):
    shown = cast.project.scheme_version.number
    grown = replace(
        SCHEME, labels=(*SCHEME.labels, Label("Test", "Test")), questions=(Question("new", "new"),)
    )
    save_scheme(by=cast.researcher, scheme=grown)
    assert first.submit(note, SIGN, scheme_number=shown).status_code == 200
    submission = cast.assignment(cast.first, note).independent
    assert (submission.scheme_version.number, submission.markup.reviewed) == (shown, SCHEME.reviewable_ids())
    assert second.submit(note, SIGN).json()["detail"] == 'Answer "new" first.'


def test_a_top_up_reviews_only_what_it_asks_about(cast, first):
    note = cast.note("fever and rash")
    cast.batch([note], asks_about=["Drug"])
    first.submit(note, "[fever](Sign) and [rash](Drug)")
    markup = cast.assignment(cast.first, note).latest.markup
    assert (markup.reviewed, labels(markup)) == (("Drug",), ["Drug"])


def test_a_correction_counts_for_agreement_until_anyone_has_seen_the_markup(cast, note, first):
    first.submit(note, SIGN)
    first.submit(note, SYMPTOM)
    see_markup(cast.researcher, [note.pk])
    first.submit(note, "[fever](Drug) and rash")
    assignment = cast.assignment(cast.first, note)
    assert (labels(assignment.independent.markup), labels(assignment.latest.markup)) == (
        ["Symptom"],
        ["Drug"],
    )


@pytest.mark.parametrize(
    ("command", "counted"),
    [
        (("agreement", "Study", "--format", "csv"), "Sign"),
        (("export", "Study", "--annotator", "first", "--format", "jsonl"), "Sign"),
        (("export", "Study", "--notes", "--format", "jsonl"), "Symptom"),
    ],
)
def test_a_command_that_writes_out_the_markup_reveals_it(cast, disputed, first, tmp_path, command, counted):
    goldnote(*command, "-o", tmp_path / "out")
    first.submit(disputed, SYMPTOM)
    assert labels(cast.assignment(cast.first, disputed).independent.markup) == [counted]


def test_a_researchers_correction_reaches_gold_but_never_kappa(cast, disputed, first):
    cast.project.members.filter(name="first").update(is_researcher=True)
    first.submit(disputed, SYMPTOM)
    assignment = cast.assignment(cast.first, disputed)
    assert labels(assignment.independent.markup) == ["Sign"]
    assert labels(assignment.latest.markup) == ["Symptom"]


def test_a_first_submission_is_independent_though_a_researcher_saw_the_other(cast, note, first, second):
    first.submit(note, SIGN)
    see_markup(cast.researcher, [note.pk])
    second.submit(note, SYMPTOM)
    assert labels(cast.assignment(cast.second, note).independent.markup) == ["Symptom"]


def test_learning_that_an_item_is_in_dispute_ends_its_independent_work(cast, disputed, first):
    assignment = cast.assignment(cast.first, disputed)
    assert "dispute" not in first.call("get", "my_items").text.lower()
    assert "Symptom" not in first.call("get", "my_result", assignment.pk).text
    first.submit(disputed, SYMPTOM)
    assert labels(cast.assignment(cast.first, disputed).independent.markup) == ["Sign"]


def test_nothing_is_submitted_once_the_batch_is_closed(cast, disputed, first):
    close_batch(by=cast.researcher, batch=cast.project.batches.get())
    assert "closed" in first.submit(disputed, SYMPTOM).json()["detail"]
    assert Submission.objects.count() == 2


def test_a_second_look_changes_the_result_and_never_counts_for_agreement(cast, disputed, first):
    cast.batch([disputed], annotators=[cast.first], purpose=Purpose.SECOND_LOOK)
    first.submit(disputed, SYMPTOM)
    assert cast.assignment(cast.first, disputed).independent is None
    assert labels(outcome(disputed).markup) == ["Symptom"]


def test_an_annotator_reaches_nothing_of_the_other_by_any_route(cast, note, first, second):
    cast.first.member.is_researcher = cast.first.member.is_adjudicator = True
    cast.first.member.save()
    second.submit(note, {"spans": [span(comment="a private remark")]})
    theirs, own = cast.assignment(cast.second, note), cast.assignment(cast.first, note)
    for name in ("api_assignment", "api_aids", "assignment", "my_result"):
        assert first.call("get", name, theirs.pk).status_code == 404
    assert first.call("put", "api_draft", theirs.pk, request="a", revision=1, markup={}).status_code == 404
    for name in ("api_dispute", "adjudicate", "item"):
        assert first.call("get", name, own.item_id).status_code == 403
    assert first.call("get", "my_result", own.pk).status_code == 400
    for name in ("api_assignment", "api_aids", "assignment"):
        assert "a private remark" not in first.call("get", name, own.pk).text
    assert not Exposure.objects.exists()


def test_a_practice_item_hides_its_answer_and_is_marked_once(cast, first):
    note = cast.note("fever and rash")
    answer = replace(marked(SIGN)[1], comment="the answer", reviewed=SCHEME.reviewable_ids())
    hand_out(cast, [Pick(note.pk, reference=answer)], purpose=Purpose.PRACTICE)
    assert "the answer" not in first.call("post", "api_next_item").text
    feedback = first.submit(note, SYMPTOM, take_next=True).json()["next"]["page"]
    assert first.client.get(feedback).status_code == 200
    assert "marked once" in first.submit(note, SIGN).json()["detail"]


def test_a_skip_needs_a_reason_and_can_be_taken_back(cast, note, first):
    assert first.skip(note, reason=" ").status_code == 400
    assert first.skip(note, reason="Blank").status_code == 200
    assert first.submit(note, SIGN).status_code == 400
    assert first.call("post", "api_resume", cast.assignment(cast.first, note).pk).json()["state"] == "open"


def test_the_cycle_takes_few_queries_and_each_read_is_audited(cast, first, django_assert_max_num_queries):
    notes = [cast.note(f"fever {number}") for number in range(2)]
    hand_out(cast, [Pick(note.pk) for note in notes])
    shown = first.call("post", "api_next_item").json()["assignment"]
    edit = {"markup": {"spans": [span()]}}
    # Savepoints, and three queries to know who is asking, are among these.
    with django_assert_max_num_queries(7):
        first.call("put", "api_draft", shown["id"], request="a", revision=0, **edit)
    with django_assert_max_num_queries(40):
        reply = first.call("post", "api_submit", shown["id"], request="b", revision=1, take_next=True, **edit)
    assert reply.json()["next"]["assignment"]["text"] == "fever 1"
    reads = AuditEntry.objects.filter(action="read note", who="first").order_by("pk")
    assert [read.note_id for read in reads] == [note.pk for note in notes]


def test_a_member_takes_at_most_one_item_ahead(cast, first):
    hand_out(cast, [Pick(cast.note(f"fever {number}").pk) for number in range(4)])
    shown = first.call("post", "api_next_item").json()["assignment"]["id"]
    ahead = first.call("post", "api_upcoming", shown).json()["assignment"]["id"]
    assert first.call("post", "api_upcoming", shown).json()["assignment"]["id"] == ahead != shown
    first.call("post", "api_upcoming", ahead)
    assert cast.first.member.assignments.count() == 2
    reply = first.call("post", "api_submit", shown, request="a", revision=0, markup={}, take_next=True)
    assert reply.json()["next"]["assignment"]["id"] == ahead
