"""A reopened item, when more work comes in before anyone decides it again."""

from tests.annotation.assignments.calls import labels, outcome


def test_a_reopened_item_is_decided_on_the_work_that_has_come_in_since(note, first, second, adjudicator):
    for annotator in (first, second):
        annotator.submit(note, "[fever](Sign) and rash")
    adjudicator.call("post", "api_reopen", note.items.get().pk)
    second.submit(note, "[fever](Symptom) and rash")
    assert len(adjudicator.open(note).json()["differences"]) == 1
    adjudicator.adjudicate(note, "[fever](Sign) and rash")
    assert (outcome(note).state, labels(outcome(note).markup)) == ("resolved", ["Sign"])
