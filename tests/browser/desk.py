"""An item in the editor, and what the database holds of it."""

from django.urls import reverse
from playwright.sync_api import expect

from annotation.batches.actions import Pick, create_batch
from annotation.batches.staffing import Staffing
from annotation.models import Assignment
from annotation.projects.versions import save_scheme
from annotation.text.markup import Markup
from tests.browser.gestures import wait_until_saved


def hand_out(cast, *texts, scheme=None, pick=Pick, **batch):
    """A batch of new notes for the two annotators."""
    if scheme:
        save_scheme(by=cast.researcher, scheme=scheme)
    notes = [cast.note(text) for text in texts]
    staffing = Staffing(annotators=(cast.first.member.pk, cast.second.member.pk))
    create_batch(
        by=cast.researcher, name="", picks=[pick(note.pk) for note in notes], staffing=staffing, **batch
    )
    return notes


def open_editor(page, cast):
    page.goto(reverse("annotate", args=[cast.project.pk]))
    expect(page.locator("#progress")).to_contain_text(" of ")
    return page


def shown_assignment(page):
    return Assignment.objects.get(pk=page.url.split("/")[-2])


def draft(page):
    wait_until_saved(page)
    return Markup.from_json(shown_assignment(page).draft)


def spans(page):
    """The saved spans, as their labels and the words that the server finds at their offsets."""
    markup, text = draft(page), shown_assignment(page).item.note.text
    return [(span.label, span.quote(text)) for span in markup.spans]
