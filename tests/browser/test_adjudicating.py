from django.urls import reverse
from playwright.sync_api import expect

from annotation.models import Resolution
from annotation.text.markup import Relation
from tests.browser.disputes import disputed, open_queue, result, start, take
from tests.browser.gestures import chip, mark, press, wait_until_saved
from tests.browser.looking import assert_accessible, photograph
from tests.marked import marked


def test_each_kind_of_difference_is_named_and_takes_one_key(cast, page_of):
    note = disputed(
        cast,
        "[Aspirin](Drug) for [chest pain](Symptom), [cough](Symptom), no [fever](Sign negated). "
        "[Tired](Symptom), [pale](Sign), itchy.",
        "[Aspirin](Drug) for chest [pain](Symptom), [cough](Sign), no [fever](Sign). "
        "Tired, [pale](Sign), itchy.",
        extras=[
            {"answers": {"urgent": ("yes",)}, "relations": (Relation("R1", "treats", "T1", "T2"),)},
            {"answers": {"urgent": ("no",)}},
        ],
    )
    page = open_queue(cast, page_of)
    assert_accessible(page)
    photograph(page, "queue")
    start(page)
    assert_accessible(page)
    photograph(page, "adjudication")
    expect(page.locator("#difference")).not_to_contain_text("first")
    press(page, "Enter")
    expect(page.locator("#message")).to_have_text("6 differences are still open.")
    take(page, "Boundary", "“pain”")
    take(page, "Relation", "treats")
    take(page, "Label", "Symptom")
    press(page, "Control+z")
    take(page, "Label", "Sign")
    take(page, "Attribute", "Not negated")
    wait_until_saved(page)
    page.reload()
    expect(page.locator("#difference h2")).to_have_text("Missed")
    press(page, "x")
    take(page, "Answer", "yes")
    # What both agreed on can be overruled, and what both missed can be added.
    chip(page, "Sign: pale").click()
    press(page, "Delete")
    mark(page, "itchy", "1")
    press(page, "Enter")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()

    assert result(note) == [
        ("Aspirin", "Drug"),
        ("cough", "Sign"),
        ("fever", "Sign"),
        ("itchy", "Symptom"),
        ("pain", "Symptom"),
    ]
    markup = Resolution.objects.get().markup
    words = {span.id: span.quote(note.text) for span in markup.spans}
    assert [(words[link.source], words[link.target]) for link in markup.relations] == [("Aspirin", "pain")]
    assert markup.answers == {"urgent": ("yes",)}
    assert {words[span.id]: len(span.sources) for span in markup.spans} == {
        "Aspirin": 2,
        "fever": 2,
        "pain": 1,
        "cough": 1,
        "itchy": 0,
    }


def test_a_reason_is_shown_at_the_next_such_phrase_in_the_guideline_and_to_the_annotator(cast, page_of):
    first = disputed(cast, "Feels [tired](Symptom).", "Feels [tired](Sign).")
    disputed(cast, "[Tired](Symptom) again.", "[Tired](Sign) again.")
    page = open_queue(cast, page_of)
    start(page)
    take(page, "Label", "Symptom", "Shift+")
    page.get_by_role("textbox", name="Reason").fill("The patient reports it.")
    page.get_by_label("Also add it to the guideline").check()
    press(page, "Enter")
    expect(page.locator("#message")).to_contain_text("The rule is in the guideline")
    press(page, "Enter")
    expect(page.locator(".precedents")).to_contain_text("Symptom on “tired” (once)The patient reports it.")
    cast.project.refresh_from_db()
    assert "The patient reports it." in cast.project.guideline.passages["Symptom"]
    page.get_by_role("button", name="Show names").click()
    expect(page.locator(".sides button", has_text="Sign")).to_contain_text("second")

    page = page_of(cast.second)
    page.goto(reverse("my_items", args=[cast.project.pk]))
    page.get_by_role("link", name="Adjudicated (1)").click()
    assert_accessible(page)
    photograph(page, "my-items")
    page.get_by_role("link", name="Compare with the result").click()
    expect(page.locator("tbody td")).to_have_text(
        ["Label", "tired", "Sign on “tired”", "Symptom on “tired”", "The patient reports it."]
    )
    expect(chip(page, "You: Sign: tired")).to_be_visible()
    assert_accessible(page)
    photograph(page, "my-result")

    page = page_of(cast.researcher)
    page.goto(reverse("item", args=[cast.project.pk, first.items.get().pk]))
    page.get_by_text("Where each span came from").click()
    expect(page.locator("details td")).to_have_text(["tired", "Symptom", "first"])
    assert_accessible(page)


def test_three_annotators_a_filtered_queue_keeping_both_and_reopening(cast, page_of):
    third = cast.member("third", is_annotator=True)
    disputed(cast, "[Rash](Sign)", "Rash")
    note = disputed(
        cast,
        "[Drug rash](Sign)",
        "[Drug](Drug) rash",
        "[Drug rash](Sign)",
        people=(cast.first, cast.second, third),
    )
    page = open_queue(cast, page_of)
    page.get_by_label("Kind of difference").select_option("boundary")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    start(page)
    expect(page.locator("#difference h2")).to_have_text("Label and boundary")
    expect(page.locator(".sides button")).to_have_count(2)
    press(page, "k", "Enter")
    expect(page.get_by_text("No waiting item has such a difference")).to_be_visible()
    assert result(note) == [("Drug", "Drug"), ("Drug rash", "Sign")]

    page.get_by_role("link", name="Finished (1)").click()
    page.get_by_role("link", name=note.key).click()
    page.get_by_role("button", name="Reopen").click()
    expect(page.locator("#progress")).to_have_text("0 of 1 open")
    press(page, ".")
    take(page, "Label and boundary", "Sign")
    press(page, "Enter")
    expect(page.locator("#note")).to_have_text("Rash")
    assert result(note) == [("Drug rash", "Sign")]


def test_names_belong_to_their_sides_after_a_late_change(cast, page_of):
    note = disputed(cast, "[fever](Sign) today", "[fever](Symptom) today")
    page = open_queue(cast, page_of)
    start(page)
    cast.hand_in(cast.second, note, marked("[fever](Drug) today")[1])
    page.get_by_role("button", name="Show names").click()
    expect(page.locator(".sides button", has_text="second")).to_contain_text("Drug")
    expect(page.locator(".sides button", has_text="first")).to_contain_text("Sign")
