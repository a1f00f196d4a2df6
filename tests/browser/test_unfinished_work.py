import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotation.erasure.actions import erase_note
from tests.browser.desk import hand_out, open_editor, shown_assignment, spans
from tests.browser.disputes import disputed, open_queue, start, take
from tests.browser.gestures import mark, press, wait_until_saved
from tests.browser.looking import photograph

pytestmark = pytest.mark.one_stack


def test_a_rule_added_offline_reaches_the_guideline_before_the_page_says_saved(cast, page_of):
    disputed(cast, "Feels [tired](Symptom).", "Feels [tired](Sign).")
    page = open_queue(cast, page_of)
    start(page)
    page.context.set_offline(True)
    take(page, "Label", "Symptom", "Shift+")
    page.get_by_role("textbox", name="Reason").fill("The patient reports it.")
    page.get_by_label("Also add it to the guideline").check()
    press(page, "Enter")
    expect(page.locator("#save-state")).to_contain_text("Not saved yet")
    page.context.set_offline(False)
    wait_until_saved(page)
    cast.project.refresh_from_db()
    assert cast.project.guideline.passages == {"Symptom": "- The patient reports it.\n"}


def test_a_key_after_a_submission_that_must_wait_is_answered(cast, page_of):
    hand_out(cast, "A fever.", "The second note.")
    page = open_editor(page_of(cast.first), cast)
    page.context.set_offline(True)
    press(page, "Enter", "1")
    expect(page.locator("#message")).to_contain_text("Waiting for the server")
    page.context.set_offline(False)
    expect(page.locator("#note")).to_have_text("The second note.")
    expect(page.locator("#message")).to_be_empty()


def correcting(cast, page_of):
    hand_out(cast, "A fever.", "The second note.")
    page = open_editor(page_of(cast.first), cast)
    press(page, "Enter")
    expect(page.locator("#progress")).to_have_text("2 of 2")
    press(page, "Alt+b")
    expect(page.locator("#notices")).to_contain_text("You submitted this item")
    mark(page, "fever", "2")
    expect(page.locator("#notices")).to_contain_text("Your change is not submitted")
    wait_until_saved(page)
    return page


def test_leaving_a_correction_offers_to_submit_it(cast, page_of):
    page = correcting(cast, page_of)
    assignment = shown_assignment(page)
    page.get_by_role("link", name="My items").click()
    photograph(page, "editor-unsubmitted")
    page.get_by_role("button", name="Submit the change").click()
    expect(page.get_by_role("heading", name="My items")).to_be_visible()
    assignment.refresh_from_db()
    assert [span.label for span in assignment.independent.markup.spans] == ["Sign"]


def test_a_correction_that_was_left_is_the_first_thing_to_continue(cast, page_of):
    page = correcting(cast, page_of)
    later = open_editor(page.context.new_page(), cast)
    expect(later.locator("#notices")).to_contain_text("Your change is not submitted")
    assert spans(later) == [("Sign", "fever")]
    later.get_by_role("button", name="Discard the change").click()
    assert spans(later) == []
    expect(open_editor(later, cast).locator("#note")).to_have_text("The second note.")


def test_a_correction_that_is_undone_leaves_nothing_to_submit(cast, page_of):
    page = correcting(cast, page_of)
    press(page, "Control+z")
    wait_until_saved(page)
    page.get_by_role("link", name="My items").click()
    expect(page.locator("tbody .badge")).to_have_text(["In progress", "Submitted"])


def test_an_open_editor_stops_showing_an_erased_note(cast, page_of):
    note = disputed(cast, "Feels [tired](Symptom).", "Feels [tired](Sign).")
    item = note.items.get()
    own = item.assignments.get(member=cast.first.member)
    pages = {
        page_of(cast.first): reverse("assignment", args=[cast.project.pk, own.pk]),
        page_of(cast.adjudicator): reverse("adjudicate", args=[cast.project.pk, item.pk]),
    }
    for page, url in pages.items():
        page.clock.install()
        page.goto(url)
        expect(page.locator("#note")).to_contain_text("tired")
    erase_note(by=cast.researcher, note=note)
    for page in pages:
        page.clock.fast_forward(10_000)
        expect(page.get_by_role("heading", name="Not found")).to_be_visible()
        assert "tired" not in page.content()
