"""Making a dispute, and deciding it in the browser."""

from django.urls import reverse
from msgspec.structs import replace
from playwright.sync_api import expect

from annotation.models import Resolution
from tests.browser.gestures import press
from tests.marked import marked


def disputed(cast, *sources, people=None, extras=()):
    people = people or (cast.first, cast.second)
    note = cast.note(marked(sources[0])[0])
    cast.batch([note], annotators=people)
    for who, source, more in zip(people, sources, extras or [{}] * len(people), strict=True):
        cast.hand_in(who, note, replace(marked(source)[1], **more))
    return note


def open_queue(cast, page_of, who=None, query=""):
    page = page_of(who or cast.adjudicator)
    page.goto(reverse("adjudication", args=[cast.project.pk]) + query)
    return page


def start(page):
    page.get_by_role("link", name="Start adjudicating").click()
    expect(page.locator("#progress")).to_contain_text("open")


def take(page, kind, words, modifier=""):
    """Press the key of the side that says these words, whichever letter the shuffle gave it."""
    expect(page.locator("#difference h2")).to_have_text(kind)
    press(page, modifier + page.locator(".sides button", has_text=words).get_attribute("aria-keyshortcuts"))


def result(note):
    markup = Resolution.objects.get(item__note=note).markup
    return sorted((span.quote(note.text), span.label, *span.attributes) for span in markup.spans)
