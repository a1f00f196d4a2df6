import pytest
from playwright.sync_api import expect

from annotation.text.scheme import Question, Scheme
from tests.browser.desk import hand_out, open_editor, spans
from tests.browser.gestures import mark, press

pytestmark = pytest.mark.one_stack


def scrolled(locator):
    return locator.evaluate("(scroller) => scroller.scrollTop")


@pytest.mark.parametrize("more_lines", [0, 60])
def test_marking_leaves_the_first_line_and_its_labels_in_view(cast, page_of, more_lines):
    hand_out(cast, "Severe chest pain.\nHigh fever today.\n" + "More.\n" * more_lines)
    page = open_editor(page_of(cast.first), cast)
    for phrase in ("chest pain", "High fever"):
        for key in "123":
            mark(page, phrase, key)
    expect(page.locator(".chip")).to_have_count(6)
    top = page.locator("#note").bounding_box()["y"]
    assert min(chip.bounding_box()["y"] for chip in page.locator(".chip").all()) >= top


@pytest.mark.parametrize("key", ["ArrowRight", "ArrowDown"])
def test_an_arrow_key_goes_on_from_what_page_down_shows(cast, page_of, key):
    hand_out(cast, "Fever.\n" + "".join(f"Line{number} of the note.\n" for number in range(200)))
    page = open_editor(page_of(cast.first), cast)
    note = page.locator("#note")
    mark(page, "Fever", "2")
    note.evaluate("(note) => { window.stopped = new Promise((done) => (note.onscrollend = () => done())) }")
    press(page, "PageDown")
    page.evaluate("stopped")
    before = scrolled(note)
    press(page, key, "1")
    assert len(spans(page)) == 2
    assert scrolled(note) == pytest.approx(before, abs=20)
    assert before > 300


def test_a_long_form_stays_where_it_is_until_the_next_item(cast, page_of):
    questions = tuple(Question(f"q{number}", f"Question {number}", required=False) for number in range(20))
    hand_out(cast, "The first note.", "The second note.", scheme=Scheme(questions=questions))
    page = open_editor(page_of(cast.first), cast)
    answer = page.get_by_role("group", name="Question 19").get_by_role("button", name="yes")
    answer.click()
    expect(answer).to_have_attribute("aria-pressed", "true")
    assert scrolled(page.locator("#questions .list")) > 300
    press(page, "Enter")
    expect(page.locator("#note")).to_have_text("The second note.")
    assert scrolled(page.locator("#questions .list")) == 0
