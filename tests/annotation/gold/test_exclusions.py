"""Leaving work out of a gold set, and what the datasheet discloses."""

import pytest
from django.urls import reverse

from annotation.gold import actions as gold
from annotation.gold.datasheet import Datasheet
from annotation.gold.selection import FreezeOptions
from annotation.models import GoldSet, Patient, Purpose
from tests.annotation.assignments.calls import Caller
from tests.annotation.transfer.commands import goldnote
from tests.cast import run_waiting_jobs
from tests.marked import marked


@pytest.fixture
def researcher(cast):
    """With a note in each of three batches: double, lone and assisted."""
    both = (cast.first, cast.second)
    for name, people, purpose in (
        ("Double", both, Purpose.BLIND),
        ("Lone", both[:1], Purpose.BLIND),
        ("Assisted", both, Purpose.ASSISTED),
    ):
        text, markup = marked(f"[Fever](Sign) in {name}")
        note = cast.note(text, key=name)
        cast.batch([note], people, name=name, purpose=purpose)
        for who in people:
            cast.hand_in(who, note, markup)
    return Caller(cast, cast.researcher)


def freeze_by_api(researcher, **given):
    url = reverse("api_gold_sets", args=[researcher.cast.project.pk])
    return researcher.client.post(url, given, content_type="application/json")


def frozen():
    return set(GoldSet.objects.latest("pk").items.values_list("item__note__key", flat=True))


@pytest.mark.parametrize("way", ["page", "api", "worker", "command"])
def test_a_freeze_leaves_out_lone_work_and_a_batch_and_says_so(cast, researcher, monkeypatch, way):
    given = {
        "name": "G",
        "split": "100/0/0",
        "without_single_annotated": True,
        "without_batches": ["Assisted"],
    }
    if way == "page":
        researcher.client.post(reverse("freeze", args=[cast.project.pk]), given)
    elif way == "command":
        goldnote("freeze", "Study", "G", "--without-single-annotated", "--without-batch", "assisted")
    else:
        monkeypatch.setattr(gold, "AT_ONCE", 0 if way == "worker" else 10)
        freeze_by_api(researcher, **given)
        run_waiting_jobs()
    assert frozen() == {"Double"}
    assert Patient.objects.exclude(split="").count() == 1
    sheet = Datasheet(cast.researcher, GoldSet.objects.get())
    assert sheet.to_json()["left_out"] == {"single": 1, "batch": 1}
    assert "Left out by choice: single-annotated items and the batch “Assisted”." in sheet.to_markdown()
    assert "suggestions" not in sheet.to_markdown()
    form = researcher.call("get", "freeze").context["form"]
    assert (form["without_single_annotated"].value(), form["without_batches"].value()) == (
        True,
        ("Assisted",),
    )


def test_an_unknown_batch_is_refused_and_so_is_leaving_out_everything(researcher):
    for batches, refusal in (
        (["Lnoe"], "no batch “Lnoe”"),
        (["Double", "Lone", "Assisted"], "that you chose"),
    ):
        reply = freeze_by_api(researcher, name="G", without_batches=batches)
        assert refusal in reply.json().get("detail", "")
    assert not GoldSet.objects.exists()


def test_the_datasheet_discloses_assisted_items(cast, researcher):
    sheet = Datasheet(
        cast.researcher, gold.freeze_gold_set(by=cast.researcher, options=FreezeOptions("G", "0/0/100"))
    )
    assert "with a model's suggestions on show: 1 item." in sheet.to_markdown()
    assert sheet.to_json()["assisted"] == {"train": 0, "validation": 0, "test": 1}
