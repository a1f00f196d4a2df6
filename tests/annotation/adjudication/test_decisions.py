"""What an adjudicator may finish, who may replace it, and where the reasons end up."""

from uuid import uuid4

import pytest
from msgspec.structs import replace

from annotation.batches.actions import close_batch
from annotation.models import Purpose, Ruling
from annotation.projects.versions import save_scheme
from annotation.text.markup import Event, Relation
from annotation.text.scheme import Attribute, Label
from tests.annotation.assignments.calls import Caller, labels, outcome
from tests.cast import SCHEME
from tests.marked import marked

SIGN, SYMPTOM = "[fever](Sign) and rash", "[fever](Symptom) and rash"
STRICT = replace(
    SCHEME,
    labels=(*SCHEME.labels, Label("Dosing", "Dosing", event_roles=(("Agent", ("Drug",)),))),
    attributes=(Attribute("negated", "negated", labels=("Finding",)),),
)


def finish(adjudicator, note, markup, reasons=()):
    dispute = adjudicator.open(note).json()
    reasons = dict(enumerate(reasons))
    decisions = {
        difference["id"]: {"choice": "edited", "reason": reasons.get(place, "")}
        for place, difference in enumerate(dispute["differences"])
    }
    edit = {"request": uuid4().hex, "revision": dispute["revision"], "decisions": decisions}
    return adjudicator.call("post", "api_finish", dispute["item_id"], markup=markup.to_json(), **edit)


def reasons_shown(cast, who, note):
    page = who.call("get", "my_result", cast.assignment(who.who, note).pk)
    return [(each.kind, each.reason) for each in page.context["contrasts"]]


@pytest.mark.parametrize(
    ("source", "links", "refusal"),
    [
        ("[fever](Drug negated) and rash", {}, '"negated" does not apply'),
        (
            "[fever](Sign) and [rash](Sign)",
            {"relations": (Relation("R1", "treats", "T1", "T2"),)},
            'does not allow "treats"',
        ),
        (
            "[fever](Dosing) and [rash](Sign)",
            {"events": (Event("E1", "Dosing", "T1", (("Agent", "T2"),)),)},
            'does not allow "Agent"',
        ),
        (
            "[fever](Dosing) and rash",
            {"events": (Event("E1", "Dosing", "T1", attributes={"negated": "yes"}),)},
            '"negated" does not apply',
        ),
    ],
)
def test_markup_that_the_scheme_forbids_cannot_be_finished(
    cast, disputed, adjudicator, source, links, refusal
):
    save_scheme(by=cast.researcher, scheme=STRICT)
    assert refusal in finish(adjudicator, disputed, marked(source, **links)[1]).json().get("detail", "")
    assert outcome(disputed).state == "disputed"


def test_each_reason_stays_with_its_own_difference(cast, first, second, adjudicator):
    note = cast.note("pain, then pain")
    cast.batch([note])
    first.submit(
        note, marked("[pain](Sign negated), then [pain](Sign)", answers={"urgent": ("no",)})[1].to_json()
    )
    result = marked("[pain](Symptom), then [pain](Symptom)", answers={"urgent": ("yes",)})[1]
    second.submit(note, result.to_json())
    finish(adjudicator, note, result, ["Reported.", "Present.", "", "It is worsening."])
    assert reasons_shown(cast, first, note) == [
        ("label", "Reported."),
        ("attribute", "Present."),
        ("label", ""),
        ("answer", "It is worsening."),
    ]
    page = Caller(cast, cast.researcher).call("get", "item", note.items.get().pk)
    assert "<td>urgent: yes</td><td>It is worsening.</td>" in page.text

    adjudicator.call("post", "api_reopen", note.items.get().pk)
    finish(adjudicator, note, result, ["", "", "Also reported."])
    assert [reason for _, reason in reasons_shown(cast, first, note)] == ["", "", "Also reported.", ""]


def test_a_reason_that_was_stored_under_its_phrase_alone_is_still_shown(cast, disputed, first, adjudicator):
    finish(adjudicator, disputed, marked(SYMPTOM)[1], ["Reported."])
    Ruling.objects.update(place=None)
    assert reasons_shown(cast, first, disputed) == [("label", "Reported.")]


@pytest.mark.parametrize("decided_in_the_review", [False, True])
@pytest.mark.parametrize("is_researcher", [False, True])
def test_an_annotator_cannot_replace_an_adjudicators_result_in_a_consensus_review(
    cast, disputed, first, adjudicator, decided_in_the_review, is_researcher
):
    cast.project.members.filter(name="first").update(is_researcher=is_researcher)
    steps = [
        lambda: adjudicator.adjudicate(disputed, SYMPTOM),
        lambda: close_batch(by=cast.researcher, batch=cast.project.batches.get(), consensus=True),
    ]
    for step in reversed(steps) if decided_in_the_review else steps:
        step()
    assert first.call("post", "api_reopen", disputed.items.get().pk).status_code == 403
    assert labels(outcome(disputed).markup) == ["Symptom"]
    assert adjudicator.call("post", "api_reopen", disputed.items.get().pk).status_code == 200


def test_the_team_can_reopen_its_own_consensus(cast, disputed, first, second):
    close_batch(by=cast.researcher, batch=cast.project.batches.get(), consensus=True)
    first.adjudicate(disputed, SIGN)
    assert second.call("post", "api_reopen", disputed.items.get().pk).status_code == 200


@pytest.mark.parametrize(("newcomers", "state"), [(SYMPTOM, "resolved"), (SIGN, "disputed")])
def test_a_second_look_is_not_compared_with_the_work_of_someone_who_left(
    cast, note, first, second, newcomers, state
):
    first.submit(note, SIGN)
    second.submit(note, SIGN)
    third = Caller(cast, cast.member("third", is_annotator=True))
    cast.batch([note], annotators=[cast.second, third.who], purpose=Purpose.SECOND_LOOK)
    second.submit(note, SYMPTOM)
    third.submit(note, newcomers)
    assert outcome(note).state == state
    assert labels(outcome(note).markup) == ["Symptom"] * (state == "resolved")


def test_a_top_up_by_someone_else_does_not_make_lone_work_unanimous(cast):
    note = cast.note("fever aspirin")
    for who, label in ((cast.first, "Sign"), (cast.second, "Drug")):
        cast.batch([note], annotators=[who], asks_about=[label])
        cast.hand_in(who, note, marked(f"[fever]({label}) aspirin", reviewed=(label,))[1])
    assert outcome(note).how == "single"
