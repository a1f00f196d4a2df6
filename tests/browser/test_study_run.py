"""A study with the usual upsets, from its pilot to its report, all in the browser."""

import json

from playwright.sync_api import expect

from annotation.models import Resolution
from tests.browser import gestures
from tests.browser.designing import go, import_notes, look, new_batch, press, preview, tick
from tests.browser.gestures import mark

NOTES = [(f"P{n}", f"Visit {n}. {'Has a cough' if n % 2 else 'Feels well'} since Monday.") for n in range(8)]


def annotate(page, count, phrase, key):
    """Mark the phrase wherever it stands in the next few items."""
    text = ""
    for _ in range(count):
        note = page.locator(".note .words").first
        expect(note).to_contain_text("Visit")
        expect(note).not_to_have_text(text)
        text = note.text_content()
        if phrase in text:
            mark(page, phrase, key)
        with page.expect_response("**/submit/"):
            gestures.press(page, "Enter")


def begin(page, project):
    page.goto(f"/projects/{project.pk}/")
    go(page, "Annotate")
    return page


def expect_no_more(page):
    expect(page.get_by_role("main")).to_contain_text("Nothing is waiting for you")


def test_a_pilot_a_consensus_a_new_label_a_leaver_and_a_researcher_who_annotates(cast, page_of, tmp_path):
    project = cast.project
    researcher, first, second = map(page_of, (cast.researcher, cast.first, cast.second))
    researcher.goto(f"/projects/{project.pk}/")
    import_notes(researcher, tmp_path / "notes.csv", NOTES)

    # A pilot, in which the two differ on every note.
    new_batch(researcher, "A pilot")
    researcher.get_by_label("Draw from").select_option(label="Notes with a phrase or template")
    researcher.get_by_role("textbox", name="Phrases").fill("visit 0\nvisit 1")
    preview(researcher)
    expect(researcher.get_by_role("main")).to_contain_text("falls short: 2 of the 20")
    press(researcher, "Start the batch")
    annotate(begin(first, project), 2, "Visit", "1")
    annotate(begin(second, project), 2, "Visit", "2")

    # They go through it together, with names shown, and the guideline gains a rule.
    researcher.reload()
    press(researcher, "Close for a consensus review")
    press(researcher, "Go through the differences")
    researcher.get_by_role("link", name="Start adjudicating").click()
    for _ in range(2):
        expect(researcher.locator("#progress")).to_contain_text("1 of 1 open")
        expect(researcher.locator("#difference")).to_contain_text("second")
        researcher.keyboard.press("x")
        expect(researcher.locator("#progress")).not_to_contain_text("1 of 1 open")
        with researcher.expect_response("**/finish/*"):
            gestures.press(researcher, "Enter")
    expect(researcher.get_by_role("heading", level=1)).to_contain_text("Consensus review: Pilot")
    go(researcher, "Guideline")
    press(researcher, "Write the guideline")
    researcher.get_by_label("Main text").fill("A visit is neither a symptom nor a sign.")
    press(researcher, "Save as a new version")

    # The main batch. One annotator leaves after two notes, and the researcher steps in.
    new_batch(researcher)
    researcher.get_by_label("Name of the batch").fill("Main")
    preview(researcher)
    press(researcher, "Start the batch")
    for page, count in ((first, 6), (second, 2)):
        expect(begin(page, project).get_by_role("main")).to_contain_text("neither a symptom nor a sign")
        press(page, "I have read this")
        annotate(page, count, "cough", "1")
    go(researcher, "Team")
    press(researcher, "Change second")
    press(researcher, "Remove from the team")
    press(researcher, "Change researcher")
    researcher.get_by_label("Annotator: marks").check()
    press(researcher, "Save roles")
    go(researcher, "Progress")
    researcher.get_by_role("link", name="Main").first.click()
    expect(researcher.get_by_role("main")).to_contain_text("4 items cannot be finished by this team")
    look(researcher, "batch-held-up")
    press(researcher, "Add to the batch")
    go(researcher, "Annotate")
    press(researcher, "I have read this")
    expect(researcher.locator(".note .words").first).to_contain_text("Visit")
    expect(researcher.locator(".chip")).to_have_count(0)
    annotate(researcher, 4, "cough", "1")
    expect_no_more(researcher)

    # A label is added, and the main batch's items are asked about it alone.
    go(researcher, "Scheme")
    press(researcher, "Add a label")
    researcher.get_by_label("Name", exact=True).fill("Wellness")
    press(researcher, "Save")
    go(researcher, "Batches")
    press(researcher, "Top-up")
    expect(researcher.get_by_label("Wellness (unreviewed on 8)")).to_be_checked()
    tick(researcher, "On the items of", ["Main"])
    look(researcher, "top-up")
    press(researcher, "Start the top-up")
    for page in (first, researcher):
        expect(begin(page, project).locator("#labels")).to_contain_text("Wellness")
        expect(page.locator("#labels")).not_to_contain_text("Symptom")
        annotate(page, 6, "well", "4")
        expect_no_more(page)

    go(researcher, "Progress")
    expect(researcher.get_by_role("img", name="Agreement in successive runs")).to_be_visible()
    look(researcher, "dashboard")
    go(researcher, "Agreement")
    expect(researcher.get_by_role("main")).to_contain_text("Wellness")
    look(researcher, "report")
    report = json.loads(researcher.request.get(f"/api/projects/{project.pk}/agreement/").text())

    pairs = {tuple(pair["annotators"]): pair["labels"] for pair in report["pairs"]}
    assert pairs["first", "researcher"]["Wellness"]["items"] == 6
    assert [pairs["first", name]["Symptom"]["items"] for name in ("researcher", "second")] == [4, 2]
    # The pilot's disagreements are no part of the headline.
    assert [report["all"]["labels"][name]["alpha"] for name in ("Symptom", "Wellness")] == [1, 1]
    pilot = Resolution.objects.filter(item__entries__batch__use="pilot")
    assert list(pilot.values_list("how", "item__note__patient__split")) == [("consensus", "train")] * 2
