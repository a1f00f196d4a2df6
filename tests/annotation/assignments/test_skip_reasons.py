from django.urls import reverse

from tests.annotation.assignments.calls import Caller

REASON = "The scan is <unreadable>."


def test_a_researcher_reads_why_an_item_was_skipped(cast, note, first):
    first.skip(note, reason=REASON)
    researcher, batch = Caller(cast, cast.researcher), cast.project.batches.get()
    assert (
        reverse("batch_skips", args=[cast.project.pk, batch.pk])
        in researcher.call("get", "batch", batch.pk).text
    )
    for name, id in (("batch_skips", batch.pk), ("item", note.items.get().pk)):
        assert "The scan is &lt;unreadable&gt;." in researcher.call("get", name, id).text


def test_a_reason_is_withheld_from_a_researcher_who_has_the_note_to_annotate(cast, note, first, second):
    cast.project.members.filter(name="second").update(is_researcher=True)
    first.skip(note, reason=REASON)
    page = second.call("get", "batch_skips", cast.project.batches.get().pk)
    assert "unreadable" not in page.text
    assert "Not shown: 1 skip" in page.text
