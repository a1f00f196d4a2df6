"""From the models back to annotation."""

import pytest

from annotation.assignments.allocation import next_assignment
from annotation.batches.actions import Pick, create_batch
from annotation.batches.staffing import Staffing
from annotation.errors import UserError
from annotation.gold.actions import freeze_gold_set
from annotation.gold.selection import Exclusions, FreezeOptions
from annotation.models import Batch, Job, Patient
from annotation.text.markup import Markup
from models_app.active_learning.actions import start_doubt_batch, start_suggesting, stop_suggesting
from models_app.active_learning.schedule import set_schedule
from models_app.experiments.actions import CurveDesign, create_curve, start_curve
from models_app.training.models import set_phrases
from tests.cast import run_waiting_jobs
from tests.models_app.browsing import Browser
from tests.models_app.study import (
    CALM,
    URGENT,
    add_gold,
    answered,
    finish,
    freeze,
    gold_note,
    in_split,
    resolve,
    scored,
    text_for,
    trained,
)


@pytest.fixture
def version(cast):
    add_gold(cast)
    freeze(cast)
    return trained(cast)


def alone(cast):
    return Staffing((cast.first.member.pk,), per_item=1)


def test_every_so_many_resolved_items_a_gold_set_is_frozen_and_retrains(cast, version):
    set_schedule(by=cast.researcher, every=3)
    notes = [cast.note(text_for("no")) for _ in range(4)]
    cast.batch(notes, [cast.first])
    counts = []
    for note in notes:
        cast.hand_in(cast.first, note, answered("no"))
        run_waiting_jobs()
        counts.append((cast.project.gold_sets.count(), version.model.versions.count()))
    assert counts == [(1, 1), (1, 1), (2, 2), (2, 2)]


def test_automatic_freezing_leaves_out_what_the_last_gold_set_did(cast):
    add_gold(cast, train=2, validation=0, test=0)
    unwanted, single, double = (cast.note(text_for("no")) for _ in range(3))
    trial = cast.batch([unwanted])
    for who in (cast.first, cast.second):
        cast.hand_in(who, unwanted, answered("no"))
    exclusions = Exclusions(single_annotated=True, batches=(trial.name,))
    freeze_gold_set(by=cast.researcher, options=FreezeOptions("By hand", exclusions=exclusions))
    set_schedule(by=cast.researcher, every=2)
    for note, people in ((single, [cast.first]), (double, [cast.first, cast.second])):
        cast.batch([note], people)
        for who in people:
            cast.hand_in(who, note, answered("no"))
    run_waiting_jobs()
    frozen = {row.item.note for row in cast.project.gold_sets.get(name="Gold 2").items.all()}
    assert frozen & {unwanted, single, double} == {double}


def test_a_batch_by_doubt_takes_the_unclear_notes_and_is_for_training_only(cast, version):
    unclear = cast.note(f"{URGENT} {CALM}", patient="a")
    cast.note(f"{CALM} {URGENT}", patient="a")
    in_split(cast.note(f"{URGENT} {CALM} Held out."), "test")
    in_split(cast.note(f"{URGENT} {CALM} Also held out."), "validation")
    other = cast.note("Nothing that it knows.")
    for answer in ("yes", "no"):
        cast.note(text_for(answer))
    form = {"models": [version.model_id], "measure": "doubt", "size": 2, "per_item": 1}
    Browser(cast).post("doubt_batch", annotators=[cast.first.member.pk], **form)
    batch = Batch.objects.get(drawn="doubt")
    patients = Patient.objects.filter(notes__items__entries__batch=batch)
    assert sorted(patients.values_list("pk", "split")) == [
        (unclear.patient_id, "train"),
        (other.patient_id, "train"),
    ]


def test_a_combination_of_sentence_models_doubts_only_their_key_sentences(cast):
    for answer, sentence in [("yes", "The scan showed uptake."), ("no", "We will consider a scan.")] * 4:
        note = in_split(cast.note(f"{sentence} {text_for('no')}"), "train")
        resolve(cast, note, answered(answer), (0, len(sentence)))
    freeze(cast)
    parts = [trained(cast, key_terms=("scan",), seed=seed).model for seed in (1, 2)]
    both = trained(cast, "combination", parts=parts).model
    cast.note("Sleeps well. The scan showed uptake.")
    cast.note("Walks daily.")
    form = {"models": [both.pk], "measure": "doubt", "size": 5, "per_item": 1}
    Browser(cast).post("doubt_batch", annotators=[cast.first.member.pk], **form)
    items = [entry.item for entry in Batch.objects.get(drawn="doubt").entries.all()]
    assert [item.note.text[item.start : item.end] for item in items] == ["The scan showed uptake."]


def test_a_batch_by_disagreement_takes_the_note_on_which_models_differ(cast, version):
    set_phrases(by=cast.researcher, target="urgent", phrases=["chest pain"])
    denied = cast.note(f"Denies {URGENT}")
    for answer in ("yes", "no"):
        cast.note(text_for(answer))
    models = [version.model, trained(cast, "rules").model]
    finish(
        start_doubt_batch(
            by=cast.researcher, name="", models=models, measure="disagreement", size=1, staffing=alone(cast)
        )
    )
    assert Batch.objects.get(drawn="doubt").entries.get().item.note == denied


def test_training_gold_that_the_model_contradicts_is_listed(cast):
    add_gold(cast, train=20)
    slip = gold_note(cast, "no", "train", text_for("yes"))
    held_out_slip = gold_note(cast, "yes", "validation", text_for("no"))
    freeze(cast)
    folds = scored(cast, trained(cast), "folds")
    assert "See the list for Gold 1" in Browser(cast).read("model_loop")
    shown = Browser(cast).get("model_errors", folds, training="").context["shown"]
    listed = [outcome.item.note for outcome in shown]
    # Two wrong labels in so few can cost a fold an honest mistake as well.
    assert slip in listed and held_out_slip not in listed and len(listed) < 5


def test_assisted_work_is_marked_and_can_only_be_trained_on(cast, version):
    set_phrases(by=cast.researcher, target="Symptom", phrases=["chest pain"])
    models = [version.model, trained(cast, "rules", "Symptom").model]
    free, tested = cast.note(URGENT), in_split(cast.note(text_for("yes")), "test")
    learned = version.learned.first().note
    picks = [Pick(note.pk) for note in (free, tested, learned)]
    batch = create_batch(by=cast.researcher, name="", picks=picks, staffing=alone(cast))
    assert not batch.entries.exclude(suggestions=None).exists()

    Browser(cast).post("batch_suggestions", batch, models=[model.pk for model in models])
    entry = batch.entries.exclude(suggestions=None).get()
    offered = Markup.from_json(entry.suggestions)
    assert (offered.answers, [span.quote(URGENT) for span in offered.spans]) == (
        {"urgent": ("yes",)},
        ["chest pain"],
    )
    purposes = []
    for note in (free, tested):
        purposes.append(next_assignment(by=cast.first).purpose)
        cast.hand_in(cast.first, note, answered("yes"))
    assert purposes == ["assisted", "blind"]
    stop_suggesting(by=cast.researcher, batch=batch)
    assert cast.assignment(cast.first, free).purpose == "assisted"
    assert freeze(cast).items.get(item__note=free).split == "train"
    assert Patient.objects.get(notes=free).split == "train"


def test_a_test_batch_gets_no_suggestions(cast, version):
    batch = create_batch(
        by=cast.researcher, name="", picks=[Pick(cast.note(URGENT).pk)], staffing=alone(cast), use="test"
    )
    with pytest.raises(UserError, match="for testing"):
        start_suggesting(by=cast.researcher, batch=batch, models=[version.model])


def test_a_curve_resumes_with_only_the_missing_draws(cast, version):
    curve = create_curve(
        by=cast.researcher,
        gold_set=version.gold_set,
        design=CurveDesign({"a": version.recipe}, sizes=[10, 12], repeats=3),
    )
    finish(start_curve(by=cast.researcher, curve=curve))
    draws = curve.draws.order_by("size", "repeat")
    bodies, kept = [draw.body for draw in draws.all()], {draw.pk for draw in draws.exclude(repeat=1)}
    curve.draws.filter(repeat=1).delete()
    assert "Resume" in Browser(cast).read("curve", curve)
    Browser(cast).post("resume_curve", curve)
    assert [draw.body for draw in draws.all()] == bodies
    assert kept < {draw.pk for draw in draws.all()}
    assert not Job.objects.exclude(state="done").exists()
