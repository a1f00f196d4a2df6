from playwright.sync_api import expect

from annotation.models import Adjudication
from annotation.projects.versions import save_scheme
from annotation.text.markup import Markup
from annotation.text.scheme import Label
from annotation.text.scheme_editing import with_part
from tests.browser.desk import draft, hand_out, open_editor, shown_assignment, spans
from tests.browser.disputes import disputed, open_queue, result, start, take
from tests.browser.gestures import chip, mark, press, wait_until_saved
from tests.browser.looking import assert_accessible, photograph

NOTE = "Aspirin for chest pain and fever, no rash."


def second_tab(page):
    wait_until_saved(page)
    tab = page.context.new_page()
    tab.goto(page.url)
    wait_until_saved(tab)
    return tab


def two_tabs(cast, page_of, *marks):
    hand_out(cast, NOTE, "The second note.")
    one = open_editor(page_of(cast.first), cast)
    for phrase, key in marks:
        mark(one, phrase, key)
    return one, second_tab(one)


def regain_focus(page):
    """Headless Chromium keeps every tab focused."""
    page.evaluate("dispatchEvent(new Event('focus'))")


def test_both_tabs_edits_are_kept_and_undo_takes_back_only_this_tabs(cast, page_of):
    one, two = two_tabs(cast, page_of)
    mark(one, "chest pain", "1")
    press(one, "Shift+y")
    wait_until_saved(one)
    mark(two, "fever", "2")
    assert spans(two) == [("Symptom", "chest pain"), ("Sign", "fever")]
    # Both spans were made as T1, and the key must go to the one that is selected here.
    press(two, "n")
    assert [span.attributes for span in draft(two).spans] == [{}, {"negated": "yes"}]
    press(two, "Control+z", "Control+z")
    assert (spans(two), draft(two).answers) == ([("Symptom", "chest pain")], {"urgent": ("yes",)})


def test_a_relation_made_offline_keeps_its_ends_and_a_span_made_twice_counts_once(cast, page_of):
    one, two = two_tabs(cast, page_of)
    mark(one, "rash", "2")
    mark(one, "Aspirin", "3")
    wait_until_saved(one)
    two.context.set_offline(True)
    mark(two, "fever", "2")
    mark(two, "Aspirin", "3")
    press(two, ">", "Enter")
    two.context.set_offline(False)
    assert spans(two) == [("Sign", "rash"), ("Drug", "Aspirin"), ("Sign", "fever")]
    words = {span.id: span.quote(NOTE) for span in draft(two).spans}
    assert [(words[link.source], words[link.target]) for link in draft(two).relations] == [
        ("Aspirin", "fever")
    ]


def test_only_the_span_and_answer_that_both_tabs_changed_are_asked_about(cast, page_of):
    one, two = two_tabs(cast, page_of)
    mark(one, "chest pain", "1")
    mark(one, "fever", "2")
    press(one, "Shift+y")
    wait_until_saved(one)
    two.context.set_offline(True)
    mark(two, "rash", "2")
    mark(two, "fever", "1")
    press(two, "Shift+n")
    two.context.set_offline(False)
    expect(two.locator("dialog.asking td")).to_have_text(
        ["A span", "Symptom “fever”", "Sign “fever”", "urgent", "no", "yes"]
    )
    assert_accessible(two)
    photograph(two, "editor-two-tabs")
    two.get_by_role("button", name="Keep this tab's").click()
    assert spans(two) == [("Symptom", "chest pain"), ("Symptom", "fever"), ("Sign", "rash")]
    assert draft(two).answers == {"urgent": ("no",)}


def test_a_relation_to_a_span_that_the_other_tab_deleted_is_asked_about(cast, page_of):
    one, two = two_tabs(cast, page_of, ("Aspirin", "3"), ("fever", "2"))
    press(one, "Delete")
    wait_until_saved(one)
    press(two, "]", ">", "Enter")
    two.get_by_role("button", name="Keep the other tab's").click()
    assert (spans(two), draft(two).relations) == ([("Drug", "Aspirin")], ())


def test_submitting_from_a_stale_tab_submits_what_the_other_saved(cast, page_of):
    one, two = two_tabs(cast, page_of)
    assignment = shown_assignment(two)
    mark(one, "fever", "2")
    wait_until_saved(one)
    press(two, "Enter")
    expect(two.locator("#note")).to_have_text("The second note.")
    assignment.refresh_from_db()
    assert [span.quote(NOTE) for span in assignment.independent.markup.spans] == ["fever"]


def test_a_tab_with_an_older_scheme_does_not_ask_to_delete_the_other_tabs_span(cast, page_of):
    one, two = two_tabs(cast, page_of)
    save_scheme(by=cast.researcher, scheme=with_part(cast.project.scheme, Label("", "Skin", key="4")))
    one.reload()
    mark(one, "rash", "4")
    wait_until_saved(one)
    mark(two, "Aspirin", "3")
    press(two, "Enter")
    expect(two.locator("#message")).to_contain_text("The scheme has changed. Reload")
    wait_until_saved(two)
    two.reload()
    assert spans(two) == [("Skin", "rash"), ("Drug", "Aspirin")]
    press(two, "Enter")
    expect(two.locator("#progress")).to_have_text("2 of 2")


def test_a_clean_tab_catches_up_when_it_regains_focus(cast, page_of):
    one, two = two_tabs(cast, page_of)
    mark(one, "fever", "2")
    press(one, "Enter")
    expect(one.locator("#note")).to_have_text("The second note.")
    regain_focus(two)
    expect(chip(two, "Sign: fever")).to_be_visible()
    expect(two.locator("#notices")).to_contain_text("You submitted this item")


def adjudicating_in_two_tabs(cast, page_of):
    note = disputed(cast, "[Cough](Symptom), [fever](Sign), rash.", "Cough, [fever](Symptom), [rash](Sign).")
    one = open_queue(cast, page_of)
    start(one)
    return note, one, second_tab(one)


def test_decisions_from_two_tabs_are_all_kept(cast, page_of):
    note, one, two = adjudicating_in_two_tabs(cast, page_of)
    take(one, "Missed", "Symptom")
    wait_until_saved(one)
    press(two, ".")
    take(two, "Label", "Sign")
    expect(two.locator("#progress")).to_have_text("1 of 3 open")
    take(two, "Missed", "Sign")
    press(two, "Enter")
    expect(two.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert result(note) == [("Cough", "Symptom"), ("fever", "Sign"), ("rash", "Sign")]
    regain_focus(one)
    expect(one.locator("#progress")).to_have_text("Finished")


def test_a_decision_that_stands_against_another_tabs_brings_its_own_markup(cast, page_of):
    _, one, two = adjudicating_in_two_tabs(cast, page_of)
    take(one, "Missed", "Symptom")
    wait_until_saved(one)
    press(two, "x")
    two.get_by_role("button", name="Keep this tab's").click()
    wait_until_saved(two)
    work = Adjudication.objects.get()
    assert [decision["choice"] for decision in work.decisions.values()] == ["neither"]
    assert Markup.from_json(work.draft).spans == ()
