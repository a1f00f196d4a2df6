from msgspec.structs import replace

from annotation.access import blinding
from annotation.batches.actions import close_batch
from annotation.gold.actions import freeze_gold_set
from annotation.gold.selection import FreezeOptions
from annotation.models import AuditEntry, Exposure, GoldItem, Purpose
from annotation.projects.versions import save_scheme
from tests.annotation.assignments.calls import Caller, labels, outcome
from tests.cast import SCHEME

SIGN, SYMPTOM, DRUG = (f"[fever]({label}) and rash" for label in ("Sign", "Symptom", "Drug"))


def another_dispute(cast, first, second):
    note = cast.note("fever and rash")
    cast.batch([note])
    first.submit(note, SIGN)
    second.submit(note, SYMPTOM)
    return note


def test_an_items_own_annotator_cannot_adjudicate_it(cast, disputed, first, adjudicator):
    cast.first.member.is_adjudicator = True
    cast.first.member.save()
    dispute = adjudicator.open(disputed).json()
    assert first.open(disputed).status_code == 403
    assert first.decide(disputed, dispute, SIGN).status_code == 403
    assert first.call("get", "api_disputes").json() == []
    adjudicator.decide(disputed, dispute, SYMPTOM)
    assert first.call("post", "api_reopen", dispute["item_id"]).status_code == 403
    assert (outcome(disputed).how, outcome(disputed).adjudicator.name) == ("adjudicated", "adjudicator")


def test_a_consensus_review_shows_names_and_is_recorded_as_one(cast, disputed, first):
    close_batch(by=cast.researcher, batch=cast.project.batches.get(), consensus=True)
    assert first.call("get", "adjudication").status_code == 200
    assert {party["name"] for party in first.open(disputed).json()["parties"]} == {"first", "second"}
    first.adjudicate(disputed, SIGN)
    assert outcome(disputed).how == "consensus"


def test_names_are_hidden_unless_asked_for_and_the_order_is_shuffled(cast, first, second, adjudicator):
    firsts = set()
    for _ in range(30):
        note = another_dispute(cast, first, second)
        dispute = adjudicator.open(note)
        assert "first" not in dispute.text and "sources" not in dispute.text
        assert adjudicator.open(note).json() == dispute.json()
        firsts.add(adjudicator.open(note, "?names=true").json()["parties"][0]["name"])
        if len(firsts) == 2:
            break
    assert firsts == {"first", "second"}
    assert AuditEntry.objects.filter(action="showed annotators' names").exists()


def test_an_item_cannot_be_finished_with_a_difference_open(disputed, adjudicator):
    dispute = adjudicator.open(disputed).json()
    reply = adjudicator.decide(disputed, dispute, SIGN, decisions={"D1": {"reason": "Hard."}})
    assert reply.json()["detail"] == "1 difference is still open."
    assert outcome(disputed).state == "disputed"


def test_two_adjudicators_cannot_overwrite_each_other_and_are_given_different_items(
    cast, disputed, first, second, adjudicator
):
    other = Caller(cast, cast.member("other", is_adjudicator=True))
    free = another_dispute(cast, first, second)
    dispute = adjudicator.open(disputed).json()
    assert other.call("get", "adjudication").context["first_id"] == free.items.get().pk
    stale = other.open(disputed).json()
    for _ in range(2):
        assert adjudicator.decide(disputed, dispute, SIGN, request="a").status_code == 200
    assert other.decide(disputed, stale, SYMPTOM).status_code == 409
    assert labels(outcome(disputed).markup) == ["Sign"]


def test_adjudicating_and_reopening_change_no_kappa_and_no_gold_set(
    cast, disputed, first, second, adjudicator
):
    for source in (SIGN, SYMPTOM):
        note = cast.note(f"fever and rash {len(source)}")
        cast.batch([note])
        first.submit(note, source)
        second.submit(note, source)
    researcher = Caller(cast, cast.researcher)
    before = researcher.call("get", "api_agreement").json()["pairs"]
    assert before[0]["labels"]["Sign"]["kappa"] == 0.4
    adjudicator.adjudicate(disputed, SYMPTOM)
    assert "adjudicated" in first.submit(disputed, SYMPTOM).json()["detail"]
    freeze_gold_set(by=cast.researcher, options=FreezeOptions("gold"))
    frozen = list(GoldItem.objects.order_by("pk").values())
    for resolved in (disputed, note):
        adjudicator.call("post", "api_reopen", resolved.items.get().pk)
        assert outcome(resolved).state == "disputed"
        adjudicator.adjudicate(resolved, DRUG)
        assert labels(outcome(resolved).markup) == ["Drug"]
    assert researcher.call("get", "api_agreement").json()["pairs"] == before
    assert list(GoldItem.objects.order_by("pk").values()) == frozen


def test_work_that_arrives_during_adjudication_costs_no_decision_and_is_not_overlooked(
    cast, disputed, first, adjudicator
):
    adjudicator.decide(disputed, adjudicator.open(disputed).json(), SYMPTOM, name="api_decisions")
    first.submit(disputed, DRUG)
    assert labels(cast.assignment(cast.first, disputed).independent.markup) == ["Sign"]
    assert adjudicator.open(disputed).json()["decisions"] == {"D1": {"choice": "edited"}}
    adjudicator.adjudicate(disputed, SYMPTOM)
    again = adjudicator.open(disputed).json()
    assert sorted(again["differences"][0]["sides"]) == ["Drug on “fever”", "Symptom on “fever”"]
    assert "Earlier result" in [party["name"] for party in again["parties"]]


def test_a_disputed_top_up_keeps_what_was_decided_before(cast, disputed, first, second, adjudicator):
    adjudicator.adjudicate(disputed, SIGN)
    cast.batch([disputed], asks_about=["Drug"])
    first.submit(disputed, "fever and [rash](Drug)")
    second.submit(disputed, {})
    adjudicator.adjudicate(disputed, "fever and [rash](Drug)")
    assert labels(outcome(disputed).markup) == ["Sign", "Drug"]


def test_a_span_removed_after_its_label_was_merged_stays_out(cast, disputed, first, adjudicator):
    adjudicator.adjudicate(disputed, SIGN)
    merged = tuple(replace(one, merged_into="Symptom") if one.id == "Sign" else one for one in SCHEME.labels)
    save_scheme(by=cast.researcher, scheme=replace(SCHEME, labels=merged))
    cast.batch([disputed], annotators=[cast.first], purpose=Purpose.SECOND_LOOK)
    first.submit(disputed, {})
    adjudicator.adjudicate(disputed, "fever and rash")
    assert labels(outcome(disputed).markup) == []


def test_an_earlier_decision_is_not_shown_to_someone_blind_to_its_note(
    cast, disputed, first, second, adjudicator
):
    adjudicator.adjudicate(disputed, SIGN)
    note = another_dispute(cast, first, second)
    both = cast.member("both", is_adjudicator=True, is_annotator=True)
    cast.batch([disputed], annotators=[both], purpose=Purpose.PRACTICE)
    assert Caller(cast, both).open(note).json()["differences"][0]["precedents"] == []
    other = cast.member("other", is_adjudicator=True)
    (precedent,) = Caller(cast, other).open(note).json()["differences"][0]["precedents"]
    assert precedent["outcome"] == "Sign on “fever”"
    assert Exposure.objects.filter(member=other.member, note=disputed).exists()


def test_the_queue_filters_by_label_and_kind_and_a_label_is_an_exposure(cast, disputed, adjudicator):
    def found(query):
        return len(adjudicator.call("get", "api_disputes", query=query).json())

    assert [found(""), found("?kind=label"), found("?kind=missed"), found("?label=Drug")] == [1, 1, 0, 0]
    assert blinding.unexposed(cast.adjudicator.member, cast.project.notes.all()).exists()
    assert found("?label=Sign&kind=label") == 1
    assert not blinding.unexposed(cast.adjudicator.member, cast.project.notes.all()).exists()
    assert adjudicator.call("get", "adjudication", query="?batch=x").status_code == 400


def test_unanimous_spans_know_who_marked_them(cast, note, first, second):
    first.submit(note, SIGN)
    second.submit(note, SIGN)
    submitted = tuple(cast.assignment(who, note).latest_id for who in (cast.first, cast.second))
    assert outcome(note).markup.spans[0].sources == submitted
