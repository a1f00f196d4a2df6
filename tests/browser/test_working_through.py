from functools import partial

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from annotation.batches.actions import Pick
from annotation.guideline.actions import add_rule, mark_read
from annotation.models import Assignment, Inquiry, Purpose
from annotation.projects.versions import save_guideline, save_lexicon
from annotation.text.guideline import Guideline
from annotation.text.lexicon import Lexicon, Terms
from annotation.text.scheme import Question
from tests.browser.desk import draft, hand_out, open_editor, spans
from tests.browser.gestures import chip, edges_of, mark, press, select
from tests.browser.looking import assert_accessible, photograph
from tests.cast import SCHEME
from tests.marked import marked

pytestmark = pytest.mark.one_stack


def test_a_sentence_is_shown_in_its_note_and_takes_one_key(cast, page_of):
    before = "Earlier lines.\n" * 60
    sentence = partial(Pick, range=(len(before), len(before) + len("Bone scan done.")))
    texts = [f"{before}Bone scan done. Note {number}." for number in range(3)]
    hand_out(cast, *texts, scheme=replace(SCHEME, questions=(Question("scan", "scan"),)), pick=sentence)
    page = open_editor(page_of(cast.first), cast)
    expect(page.locator(".wash.focus")).to_be_in_viewport()
    photograph(page, "editor-sentence")
    select(page, "Note 0")
    expect(page.locator("#message")).to_have_text("Only the shaded sentence is to be marked.")
    press(page, "Enter")
    expect(page.locator("#message")).to_have_text("Answer “scan” first.")
    # A key that is held down answers one item, not all that follow.
    page.keyboard.down("y")
    expect(page.locator("#progress")).to_have_text("2 of 3")
    page.keyboard.down("y")
    page.keyboard.up("y")
    press(page, "Alt+b")
    expect(page.locator("#notices")).to_contain_text("You submitted this item")
    press(page, "n")
    expect(page.locator("#note")).to_contain_text("Note 1")
    done = Assignment.objects.get(state="submitted")
    assert (done.independent.markup.answers, done.submissions.count()) == ({"scan": ("no",)}, 2)


def test_the_guideline_glossary_lexicon_questions_and_skipping_are_at_hand(cast, page_of):
    guideline = Guideline(
        passages={"Sign": "Only what was **observed**."}, glossary={"SOB": "short of breath"}
    )
    mark_read(by=cast.first, number=save_guideline(by=cast.researcher, guideline=guideline).number)
    save_lexicon(by=cast.researcher, lexicon=Lexicon(terms=(Terms("Sign", phrases=("rash", "high fever")),)))
    hand_out(cast, "SOB, a rash and high fever.", "The second note.")
    page = open_editor(page_of(cast.first), cast)
    page.mouse.move(*edges_of(page, "OB")[0])
    expect(page.get_by_role("tooltip")).to_have_text("short of breath")
    press(page, ".", ".", "2")
    expect(page.locator(".wash.term")).to_have_count(2)
    expect(page.locator("#guideline strong")).to_have_text("observed")
    assert spans(page) == [("Sign", "high fever")]

    page.get_by_role("button", name="Ask a question").click()
    page.get_by_role("textbox", name="Your question").fill("Does this count?")
    press(page, "Enter")
    expect(page.locator("#inquiries")).to_contain_text("Does this count?")
    assert Inquiry.objects.values_list("start", "end").get() == (16, 26)
    assert_accessible(page)

    add_rule(by=cast.adjudicator, rule="A temperature is a sign.")
    press(page, "Alt+s")
    page.get_by_role("button", name="Unreadable").click()
    expect(page.get_by_role("main")).to_contain_text("A temperature is a sign.")
    assert Assignment.objects.get().skip_reason == "Unreadable"


def test_a_suggestion_is_accepted_or_rejected_with_one_key(cast, page_of):
    text, suggested = marked("No [fever](Sign negated), a [cold](Symptom) room.", answers={"urgent": ("no",)})
    hand_out(cast, text, pick=partial(Pick, suggestions=suggested), purpose=Purpose.ASSISTED)
    page = open_editor(page_of(cast.first), cast)
    expect(page.locator(".chip.offered")).to_have_count(2)
    assert_accessible(page)
    photograph(page, "editor-suggestions")
    assert spans(page) == []
    press(page, "=", "-")
    assert [(span.label, span.attributes) for span in draft(page).spans] == [("Sign", {"negated": "yes"})]
    page.reload()
    expect(page.locator("#suggestion")).to_contain_text("1 left")
    press(page, "=")
    assert draft(page).answers == {"urgent": ("no",)}


def with_three_suggestions(cast, page_of):
    text, suggested = marked("No [fever](Sign), a [cold](Symptom) room, a [rash](Sign).")
    hand_out(cast, text, pick=partial(Pick, suggestions=suggested), purpose=Purpose.ASSISTED)
    return open_editor(page_of(cast.first), cast)


def test_undo_goes_back_to_the_suggestion_and_an_accepted_one_can_be_corrected(cast, page_of):
    page = with_three_suggestions(cast, page_of)
    press(page, "=", "[", "n", "=", "Control+z")
    expect(page.locator("#suggestion")).to_contain_text("cold")
    press(page, "-", "=")
    assert spans(page) == [("Sign", "fever"), ("Sign", "rash")]
    assert [span.attributes for span in draft(page).spans] == [{"negated": "yes"}, {}]


def test_undecided_suggestions_are_left_out_only_after_a_warning(cast, page_of):
    page = with_three_suggestions(cast, page_of)
    press(page, "=", "Enter")
    expect(page.locator("#message")).to_contain_text("2 suggestions are undecided")
    assert spans(page) == [("Sign", "fever")]
    assert Assignment.objects.get().state == "open"
    with page.expect_response("**/submit/"):
        press(page, "Enter")
    assert len(Assignment.objects.get().latest.markup.spans) == 1


def test_a_top_up_offers_only_what_it_asks_about(cast, page_of):
    hand_out(cast, "Takes aspirin.", asks_about=["Drug"])
    page = open_editor(page_of(cast.first), cast)
    expect(page.locator("[data-label]")).to_have_count(1)
    expect(page.locator("#questions")).to_be_hidden()
    mark(page, "aspirin", "3")
    expect(chip(page, "Drug: aspirin")).to_be_visible()
