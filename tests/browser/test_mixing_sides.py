"""Results that mix one annotator's spans with another's attributes and relations, and their reasons."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from annotation.models import Resolution, Ruling
from annotation.projects.versions import save_scheme
from annotation.text.markup import Event, Relation
from annotation.text.scheme import Attribute, Label
from tests.browser.disputes import disputed, open_queue, result, start, take
from tests.browser.gestures import press, wait_until_saved
from tests.browser.looking import photograph
from tests.cast import SCHEME

pytestmark = pytest.mark.one_stack

TREATS = {"relations": (Relation("R1", "treats", "T1", "T2"),)}


@pytest.fixture(params=["first side first", "second side first"])
def either_order(request, monkeypatch):
    order = list.reverse if request.param == "second side first" else lambda parties: None
    monkeypatch.setattr("random.SystemRandom.shuffle", staticmethod(order))


def started(cast, page_of):
    page = open_queue(cast, page_of)
    start(page)
    return page


def finish(page):
    press(page, "Enter")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()


def links(note):
    markup = Resolution.objects.get().markup
    words = {span.id: span.quote(note.text) for span in markup.spans}
    words |= {event.id: words[event.trigger] for event in markup.events}
    ends = [(link.source, link.target) for link in markup.relations]
    ends += [(event.id, part) for event in markup.events for _, part in event.arguments]
    return sorted((words[source], words[target]) for source, target in ends)


def test_a_relation_or_attribute_that_does_not_fit_the_chosen_label_is_refused(cast, page_of):
    scheme = replace(SCHEME, attributes=(Attribute("negated", "negated", labels=("Finding",)),))
    save_scheme(by=cast.researcher, scheme=scheme)
    note = disputed(
        cast, "[Iron](Drug) for [salt](Sign negated)", "[Iron](Drug) for [salt](Drug)", extras=[TREATS, {}]
    )
    page = started(cast, page_of)
    take(page, "Label", "Drug")
    expect(page.locator("#difference h2")).to_have_text("Attribute")
    page.locator(".sides button").filter(has_not_text="Not negated").click()
    expect(page.locator("#message")).to_contain_text("does not allow negated on “salt” (Drug)")
    take(page, "Attribute", "Not negated")
    take(page, "Relation", "treats")
    expect(page.locator("#message")).to_contain_text("does not allow treats from “Iron” (Drug) to “salt”")
    photograph(page, "forbidden-relation")
    take(page, "Relation", "No relation")
    finish(page)
    assert (result(note), links(note)) == ([("Iron", "Drug"), ("salt", "Drug")], [])


def test_a_label_changed_after_its_relation_was_taken_opens_the_relation_again(cast, page_of):
    note = disputed(
        cast, "[Iron](Drug) for [salt](Sign)", "[Iron](Drug) for [salt](Drug)", extras=[TREATS, {}]
    )
    page = started(cast, page_of)
    take(page, "Label", "Sign")
    take(page, "Relation", "treats")
    press(page, ".")
    take(page, "Label", "Drug")
    press(page, "Enter")
    expect(page.locator("#message")).to_contain_text("so that was taken out")
    take(page, "Relation", "No relation")
    finish(page)
    assert links(note) == []


def test_after_keeping_both_a_relation_and_an_attribute_stay_on_their_own_span(cast, page_of, either_order):
    note = disputed(
        cast,
        "[Iron](Drug) for chest [pain](Sign negated)",
        "[Iron](Drug) for [chest pain](Symptom)",
        extras=[TREATS, {}],
    )
    page = started(cast, page_of)
    press(page, "k")
    page.locator(".sides button").filter(has_not_text="Not negated").click()
    take(page, "Relation", "treats → “pain”")
    finish(page)
    assert result(note) == [("Iron", "Drug"), ("chest pain", "Symptom"), ("pain", "Sign", "negated")]
    assert links(note) == [("Iron", "pain")]
    assert Ruling.objects.filter(outcome="treats").exists()


@pytest.mark.parametrize("in_the_end", ["both", "one"])
def test_links_that_both_drew_follow_the_spans_that_are_kept(cast, page_of, in_the_end):
    dosing = Label("Dosing", "Dosing", event_roles=(("For", ()),))
    save_scheme(by=cast.researcher, scheme=replace(SCHEME, labels=(*SCHEME.labels, dosing)))
    both = {**TREATS, "events": (Event("E1", "Dosing", "T3", (("For", "T2"),)),)}
    note = disputed(
        cast,
        "[Iron](Drug) for chest [pain](Sign), [daily](Dosing)",
        "[Iron](Drug) for [chest pain](Sign), [daily](Dosing)",
        extras=[both, both],
    )
    page = started(cast, page_of)
    press(page, "k")
    if in_the_end == "one":
        wait_until_saved(page)
        page.reload()
        expect(page.locator("#progress")).to_have_text("0 of 1 open")
        press(page, ".")
        take(page, "Boundary", "“chest pain”")
    finish(page)
    kept = ["chest pain", "pain"] if in_the_end == "both" else ["chest pain"]
    assert links(note) == [(source, target) for source in ("Iron", "daily") for target in kept]


def test_a_reason_given_after_a_decision_belongs_to_that_decision(cast, page_of):
    disputed(cast, "[Tired](Symptom) and [pale](Symptom)", "[Tired](Sign) and [pale](Sign)")
    page = started(cast, page_of)
    for label, word, reason in (("Symptom", "Tired", "Reported."), ("Sign", "pale", "Seen.")):
        take(page, "Label", f"{label} on “{word}”")
        press(page, "r")
        expect(page.get_by_role("dialog")).to_contain_text(f"{label} on “{word}”")
        photograph(page, "reason")
        page.get_by_role("textbox", name="Reason").fill(reason)
        press(page, "Enter")
    finish(page)
    assert dict(Ruling.objects.values_list("outcome", "reason")) == {
        "Symptom on “Tired”": "Reported.",
        "Sign on “pale”": "Seen.",
    }
