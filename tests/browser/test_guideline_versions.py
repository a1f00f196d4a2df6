"""Which version of the guideline an adjudication records."""

from playwright.sync_api import expect

from annotation.guideline.actions import add_rule
from annotation.models import Resolution
from tests.browser.disputes import disputed, open_queue, start, take
from tests.browser.gestures import press


def opened(cast, page_of):
    disputed(cast, "Feels [tired](Symptom).", "Feels [tired](Sign).")
    page = open_queue(cast, page_of)
    start(page)
    return page


def recorded(page):
    expect(page.locator("#note")).to_have_count(0)
    return Resolution.objects.get(state="resolved").guideline_version


def test_a_rule_that_came_after_the_item_was_opened_is_not_recorded(cast, page_of):
    seen = add_rule(by=cast.researcher, rule="Mark the shortest phrase.")
    page = opened(cast, page_of)
    take(page, "Label", "Symptom")
    add_rule(by=cast.researcher, rule="Tiredness is a sign.")
    press(page, "Enter")
    assert recorded(page) == seen


def test_the_adjudicators_own_rule_is_recorded_though_it_had_to_wait(cast, page_of):
    page = opened(cast, page_of)
    page.context.set_offline(True)
    take(page, "Label", "Symptom", "Shift+")
    page.get_by_role("textbox", name="Reason").fill("The patient reports it.")
    page.get_by_label("Also add it to the guideline").check()
    press(page, "Enter")
    expect(page.locator("#progress")).to_have_text("0 of 1 open")
    press(page, "Enter")
    page.context.set_offline(False)
    assert recorded(page).guideline.passages == {"Symptom": "- The patient reports it.\n"}
