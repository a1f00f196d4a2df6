from django.urls import reverse
from pytest import approx

from annotation.gold.actions import freeze_gold_set
from annotation.gold.datasheet import Datasheet
from annotation.gold.selection import FreezeOptions
from annotation.models import Batch, Entry, Exposure, Note, Patient
from tests.annotated import annotate, annotate_many
from tests.annotation.reports.reading import counts_in, get
from tests.cast import Cast
from tests.marked import marked


def test_the_preview_shows_what_is_left_out_and_changes_nothing(cast, notes):
    page = get(cast, "freeze")
    client = cast.client(cast.researcher)
    listed = {each.context["title"]: each.context["items"] for each in map(client.get, counts_in(page))}
    assert [item.note for item in listed["Left out"]] == notes[1:3]
    assert len(listed["Items (in all)"]) == 4
    address = reverse("freeze", args=[cast.project.pk])
    assert client.post(address, {"name": "One", "split": "50/0/50", "preview": ""}).status_code == 200
    assert "add up to 100" in client.post(address, {"name": "One", "split": "50"}).text
    assert not Patient.objects.exclude(split="").exists()
    assert "Content hash" in client.post(address, {"name": "One", "split": "50/0/50"}, follow=True).text


def test_the_datasheet_counts_labels_and_measures_agreement_with_the_disputes_in(cast, notes):
    Note.objects.filter(pk=notes[0].pk).update(site="North")
    api = reverse("api_gold_sets", args=[cast.project.pk])
    made = (
        cast.client(cast.researcher).post(api, {"name": "One", "split": "100/0/0"}, "application/json").json()
    )
    assert (made["train"], made["test"]) == (4, 0)
    sheet = get(cast, "api_gold_set", made["id"]).json()
    assert sheet["labels"]["Finding"]["by_split"] == {"train": 1, "validation": 0, "test": 0}
    assert sheet["labels"]["Drug"]["by_site"] == {"(no site)": 1, "North": 0}
    assert {each["name"]: each["agreement"]["value"] for each in sheet["agreement"]["labels"]}[
        "Symptom"
    ] == 0.25
    assert sheet["prevalence"] == []
    markdown = Datasheet(cast.operator, cast.project.gold_sets.get()).to_markdown()
    assert made["content_hash"] in markdown
    assert "zz" not in markdown
    assert get(cast, "datasheet", made["id"]).content.startswith(b"%PDF")


def test_prevalence_is_weighted_back_to_the_sampled_notes(cast):
    drawn = annotate_many(cast, [["[a](Drug)"], ["[b](Drug)"], ["c"], ["d"]], drawn=Batch.Drawn.SAMPLE)
    Entry.objects.update(stratum="rest", inclusion_probability=0.1)
    Entry.objects.filter(item__note__in=drawn[:2]).update(stratum="term", inclusion_probability=0.4)
    gold_set = freeze_gold_set(by=cast.researcher, options=FreezeOptions("One"))
    [found] = Datasheet(cast.researcher, gold_set).record.prevalence
    assert found.labels["Drug"].value == approx(5 / 25)
    assert set(gold_set.items.values_list("stratum", "inclusion_probability")) == {
        ("term", 0.4),
        ("rest", 0.1),
    }


def test_a_blind_researcher_gets_no_count_or_stored_figure_from_their_note(cast, notes):
    gold_set = freeze_gold_set(by=cast.researcher, options=FreezeOptions("One"))
    reader = cast.member("both", is_researcher=True, is_annotator=True)
    cast.batch([notes[3]], [reader])
    sheet = get(cast, "api_gold_set", gold_set.pk, who=reader).json()
    assert (sum(sheet["labels"]["Drug"]["by_split"].values()), sheet["agreement"]) == (0, None)
    rows = get(cast, "freeze", who=reader).context["section"].tables[-1].rows
    assert {row[0].text: row[-2].value for row in rows}["Drug"] == 0


def test_two_gold_sets_are_compared_item_by_item(cast, notes):
    first = freeze_gold_set(by=cast.researcher, options=FreezeOptions("One"))
    for who in (cast.first, cast.second):
        cast.hand_in(who, notes[0], marked("[zzfever](Sign) one")[1])
    cast.hand_in(cast.first, notes[4], marked("[five](Drug)")[1])
    added = annotate(cast, "seven")
    second = freeze_gold_set(by=cast.researcher, options=FreezeOptions("Two"))
    found = get(cast, "api_compare_gold_sets", second.pk, first.pk).json()
    kinds = {each["note_key"]: each["kind"] for each in found["changes"]}
    assert (kinds, found["unchanged"]) == (
        {notes[0].key: "changed", notes[4].key: "removed", added.key: "added"},
        2,
    )
    assert {"Symptom: yes, now no", "1 Sign span added"} < set(found["changes"][0]["details"])
    assert Exposure.objects.filter(member=cast.researcher.member).count() == 3
    assert "1 Symptom span removed" in get(cast, "compare_gold_sets", first.pk, second.pk).text


def test_another_projects_gold_set_is_not_found(cast, notes):
    gold_set = freeze_gold_set(by=cast.researcher, options=FreezeOptions("One"))
    other = Cast("Other")
    assert {
        get(other, name, gold_set.pk).status_code for name in ("gold_set", "datasheet", "api_gold_set")
    } == {404}


def test_a_comparison_and_a_datasheet_open_a_note_as_it_was_frozen(cast, notes):
    first = freeze_gold_set(by=cast.researcher, options=FreezeOptions("One"))
    for who in (cast.first, cast.second):
        cast.hand_in(who, notes[0], marked("[zzfever](Sign) one")[1])
    second = freeze_gold_set(by=cast.researcher, options=FreezeOptions("Two"))
    for who in (cast.first, cast.second):
        cast.hand_in(who, notes[0], marked("[zzfever](Drug) one")[1])
    item = cast.assignment(cast.first, notes[0]).item_id
    before, after = (get(cast, "gold_item", each.pk, item) for each in (first, second))
    assert [page.context["frozen"].markup.spans[0].label for page in (before, after)] == ["Symptom", "Sign"]
    assert after.request["PATH_INFO"] in get(cast, "compare_gold_sets", first.pk, second.pk).text
    pages = map(cast.client(cast.researcher).get, counts_in(get(cast, "gold_set", first.pk)))
    assert any(before.request["PATH_INFO"] in page.text for page in pages)
    reader = cast.member("both", is_researcher=True, is_annotator=True)
    cast.batch([notes[0]], [reader])
    assert get(cast, "gold_item", first.pk, item, who=reader).status_code == 403
    assert get(cast, "gold_item", first.pk, item, who=cast.first).status_code in (403, 404)
