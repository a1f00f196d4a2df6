"""What a version learns from, how it is scored, and when it goes live."""

import pytest
from django.core.files.storage import default_storage
from msgspec.structs import replace

from annotation.erasure.actions import erase_patient
from annotation.errors import UserError
from annotation.models import GoldItem, Job, Patient
from annotation.projects.versions import save_scheme
from annotation.text.markup import Markup, Span
from annotation.text.scheme import Question
from models_app.predictions.actions import start_applying
from models_app.recipe import Recipe
from models_app.training.actions import start_training
from models_app.training.models import change_model, create_model, delete_model, make_live, set_phrases
from tests.cast import SCHEME, run_waiting_jobs
from tests.models_app.study import (
    CALM,
    URGENT,
    add_gold,
    answered,
    applied,
    failure_of,
    finish,
    freeze,
    gold_note,
    in_split,
    resolve,
    scored,
    text_for,
    train,
    trained,
)


def rules_with(cast, model, *phrases):
    set_phrases(by=cast.researcher, target="urgent", phrases=phrases)
    return train(cast, model)


def test_a_version_goes_live_only_if_it_is_no_worse_and_can_be_rolled_back(cast):
    add_gold(cast)
    freeze(cast)
    model = create_model(by=cast.researcher, name="Rules", recipe=Recipe("rules", "urgent"))
    first = rules_with(cast, model, "never written")
    assert model.live == first
    better = rules_with(cast, model, "chest pain")
    assert model.live == better
    worse = rules_with(cast, model, "routine")
    assert model.live == better
    assert "worse than version 2" in worse.verdict
    make_live(by=cast.researcher, version=first)
    model.refresh_from_db()
    assert model.live == first


def test_without_validation_only_a_version_that_was_asked_for_goes_live(cast):
    add_gold(cast, validation=0)
    freeze(cast)
    model = trained(cast).model
    asked = train(cast, model)
    freeze(cast)
    run_waiting_jobs()
    model.refresh_from_db()
    assert (model.versions.count(), model.live) == (3, asked)


def test_a_new_gold_set_retrains_the_parts_and_then_their_combination_once(cast):
    set_phrases(by=cast.researcher, target="urgent", phrases=["chest pain"])
    parts = [
        create_model(by=cast.researcher, name=kind, recipe=Recipe(kind, "urgent"))
        for kind in ("tfidf", "rules")
    ]
    both = create_model(
        by=cast.researcher, name="Both", recipe=Recipe("combination", "urgent", join="or"), parts=parts
    )
    add_gold(cast)
    freeze(cast)
    newest = freeze(cast)
    run_waiting_jobs()
    version = both.versions.get()
    assert {version.gold_set, *(part.gold_set for part in version.parts.all())} == {newest}
    assert version.parts.count() == 2


def test_the_live_version_is_judged_on_its_challengers_validation_items(cast):
    add_gold(cast)
    freeze(cast)
    first = trained(cast)
    add_gold(cast, 2, 2, 0)
    newest = freeze(cast)
    run_waiting_jobs()
    assert first.evaluations.get(gold_set=newest).scores["note"]["items"] == 6


def test_a_training_job_that_runs_again_adds_no_second_version(cast):
    add_gold(cast)
    freeze(cast)
    version = trained(cast)
    Job.objects.filter(pk=version.job_id).update(state=Job.State.WAITING)
    assert finish(version.job).result["version"] == version.model.versions.get().pk


def test_too_few_examples_says_how_many_are_needed_unless_that_would_unblind(cast):
    notes = [gold_note(cast, answer, "train") for answer in ("no", "no", "no", "yes")]
    freeze(cast)
    model = create_model(by=cast.researcher, name="Few", recipe=Recipe("tfidf", "urgent"))
    assert "at least 2 more of “yes”" in failure_of(start_training(by=cast.researcher, model=model))
    cast.batch(notes[:1], [cast.member("both", is_researcher=True, is_annotator=True)])
    assert "“yes”" not in failure_of(start_training(by=cast.researcher, model=model))


def test_an_item_in_which_the_target_was_not_reviewed_is_no_example(cast):
    add_gold(cast)
    resolve(cast, in_split(cast.note(text_for("yes")), "train"), Markup(reviewed=("Drug",)))
    freeze(cast)
    assert trained(cast).examples == [["yes", 6], ["no", 6]]


def test_several_answers_can_be_predicted_at_once(cast):
    signs = Question("signs", "signs", "several_of", ("fever", "rash"))
    save_scheme(by=cast.researcher, scheme=replace(SCHEME, questions=(signs,)))
    notes = {}
    for answers in [(), ("fever",), ("rash",), ("fever", "rash")] * 6:
        notes[answers] = in_split(cast.note(f"{text_for('no')} Has {' and '.join(answers)}."), "train")
        resolve(cast, notes[answers], answered(answers, "signs"))
    freeze(cast)
    predictions = applied(cast, trained(cast, target="signs"))
    assert [predictions[note].label for note in notes.values()] == ["", "fever", "rash", "fever; rash"]


def test_a_sentence_model_is_rolled_up_and_tested_on_notes(cast):
    done, planned = "Bone scan showed uptake.", "Bone scan is planned."
    for number in range(12):
        sentence = f"{(done, planned)[number % 2][:-1]} on day {number}."
        note = in_split(cast.note(f"Seen today. {sentence}"), "train")
        resolve(cast, note, answered(("yes", "no")[number % 2]), (12, note.length))
    expected = {
        gold_note(cast, "yes", "test", f"{planned} Tired. {done}"): "yes",
        gold_note(cast, "no", "test", f"{planned} The thyroid showed uptake."): "no",
        gold_note(cast, "no", "test", "The thyroid showed uptake."): "no",
    }
    freeze(cast)
    version = trained(cast, key_terms=("bone scan",))
    assert version.recipe.unit == "sentence"
    predictions = applied(cast, version)
    assert {note: predictions[note].label for note in expected} == expected
    scores = scored(cast, version, "test").scores
    assert (list(scores), scores["note"]["overall"]["accuracy"]["value"]) == (["note"], 1)


def test_silent_sentences_do_not_outvote_the_one_that_answers(cast):
    smoking = Question("smoking", "smoking", "one_of", ("current", "former", "not mentioned"))
    save_scheme(by=cast.researcher, scheme=replace(SCHEME, questions=(smoking,)))
    said = {
        "current": "Tobacco use goes on daily",
        "former": "Gave up tobacco",
        "not mentioned": "Tobacco leaflet",
    }
    for number, answer in enumerate([*said, "not mentioned"] * 5):
        note = in_split(cast.note(f"Seen. {said[answer]}, visit {number}."), "train")
        resolve(cast, note, answered(answer, "smoking"), (6, note.length))
    spoken, silent = (
        cast.note("Tobacco leaflet. Gave up tobacco. Tobacco leaflet."),
        cast.note("Gave up work."),
    )
    freeze(cast)
    predictions = applied(cast, trained(cast, target="smoking", key_terms=("tobacco",)))
    assert [predictions[note].label for note in (spoken, silent)] == ["former", "not mentioned"]


def test_the_spans_of_whole_notes_teach_a_sentence_model_of_a_coarse_label(cast):
    for number in range(6):
        note = in_split(cast.note(f"Has fever. Denies cough. Seen on day {number}."), "train")
        spans = (Span("a", "Symptom", ((4, 9),)), Span("b", "Symptom", ((18, 23),), {"negated": "yes"}))
        resolve(cast, note, Markup(spans=spans, reviewed=("Symptom", "Sign")))
    freeze(cast)
    assert trained(cast, target="Finding", unit="sentence").examples == [["yes", 6], ["no", 12]]


def test_a_threshold_from_validation_gives_the_wanted_recall(cast):
    add_gold(cast)
    faint = gold_note(cast, "yes", "validation", f"{CALM} Pain.")
    freeze(cast)
    assert applied(cast, trained(cast))[faint].label == "no"
    version = trained(cast, favour="recall", wanted=1)
    assert applied(cast, version)[faint].label == "yes"
    assert version.evaluations.get().scores["note"]["answers"][0]["recall"]["value"] == 1


def test_a_wanted_recall_never_makes_a_model_say_yes_to_every_note(cast):
    add_gold(cast)
    gold_note(cast, "yes", "validation", "Without the key term.")
    silent = cast.note("Nothing of the kind.")
    for note in cast.project.notes.filter(patient__split="train"):
        resolve(cast, note, answered("yes" if URGENT in note.text else "no"), (1, note.length))
    freeze(cast)
    version = trained(cast, unit="sentence", key_terms=("chest pain", "routine"), favour="recall", wanted=1)
    assert (version.thresholds, applied(cast, version)[silent].label) == (None, "no")
    assert "for every note" in version.remarks[-1]


def test_a_wanted_precision_is_the_corpuss_and_not_the_enriched_samples(cast):
    add_gold(cast, validation=0)
    for _ in range(4):
        gold_note(cast, "yes", "validation", f"{URGENT} {text_for('no')}")
    gold_note(cast, "no", "validation")
    false_alarm = gold_note(cast, "no", "validation", f"{URGENT} {URGENT}")
    freeze(cast)
    assert trained(cast, favour="precision", wanted=0.8).thresholds
    GoldItem.objects.update(stratum="with a term", inclusion_probability=0.9)
    GoldItem.objects.filter(item__note=false_alarm).update(stratum="the rest", inclusion_probability=0.1)
    assert "No threshold gives" in trained(cast, favour="precision", wanted=0.8).remarks[-1]


def test_a_labelled_test_patient_with_a_copy_of_a_training_note_is_not_scored(cast):
    taught = add_gold(cast, test=0)["train"][0]
    freeze(cast)
    for text in (taught.text, text_for("yes"), text_for("yes")):
        in_split(cast.note(text), "test")
    cast.project.patients.filter(split="test").update(answers={"urgent": ["yes"]})
    evaluation = scored(cast, trained(cast), "test")
    assert evaluation.scores["patient"]["items"] == 2
    assert "learned from their text" in evaluation.remarks[0]


def test_scores_of_a_stratified_sample_are_also_weighted_back(cast):
    add_gold(cast, validation=0)
    gold_note(cast, "yes", "validation")
    missed = gold_note(cast, "yes", "validation", text_for("no"))
    freeze(cast)
    GoldItem.objects.update(stratum="with a term", inclusion_probability=0.9)
    GoldItem.objects.filter(item__note=missed).update(stratum="the rest", inclusion_probability=0.1)
    scores = trained(cast).evaluations.get().scores["note"]
    assert scores["answers"][0]["recall"]["value"] == 0.5
    assert scores["corpus"]["answers"][0]["recall"]["value"] == pytest.approx(0.1)


def test_patients_are_scored_on_their_own_label_or_if_every_note_was_reviewed(cast):
    add_gold(cast, validation=0)
    for answer in ("no", "yes"):
        gold_note(cast, answer, "validation", patient="reviewed")
    gold_note(cast, "no", "validation", patient="partly")
    cast.note(URGENT, patient="partly")
    in_split(cast.note(CALM, patient="labelled"), "validation")
    Patient.objects.filter(key="labelled").update(answers={"urgent": ["no"]})
    Patient.objects.create(
        project=cast.project, key="no notes", split="validation", answers={"urgent": ["yes"]}
    )
    freeze(cast)
    scores = trained(cast).evaluations.get().scores["patient"]
    assert scores["confusion"] == [[1, 0], [0, 1]]


def test_erasing_a_learned_note_retires_the_version_and_deletes_its_file(
    cast, django_capture_on_commit_callbacks
):
    notes = add_gold(cast)
    freeze(cast)
    set_phrases(by=cast.researcher, target="urgent", phrases=["chest pain"])
    learned, rules = trained(cast), trained(cast, "rules")
    both = trained(cast, "combination", parts=[learned.model, rules.model])
    name = learned.file.name

    def erase(note):
        with django_capture_on_commit_callbacks(execute=True):
            erase_patient(by=cast.researcher, patient=note.patient)
        for version in (learned, rules, both):
            version.refresh_from_db()
            version.model.refresh_from_db()
        return [version.is_live for version in (learned, rules, both)]

    assert erase(notes["test"][0]) == [True, True, True]
    assert default_storage.exists(name)
    assert erase(notes["train"][0]) == [False, True, False]
    assert not default_storage.exists(name)
    with pytest.raises(UserError, match="retired"):
        start_applying(by=cast.researcher, version=both)


def test_deleting_a_model_deletes_its_files(cast, django_capture_on_commit_callbacks):
    set_phrases(by=cast.researcher, target="urgent", phrases=["chest pain"])
    version = trained(cast, "rules")
    assert default_storage.exists(version.file.name)
    with django_capture_on_commit_callbacks(execute=True):
        delete_model(by=cast.researcher, model=version.model)
    assert not default_storage.exists(version.file.name)


def test_a_model_keeps_its_kind_and_target(cast):
    model = create_model(by=cast.researcher, name="M", recipe=Recipe("tfidf", "urgent"))
    with pytest.raises(UserError, match="another kind or target"):
        change_model(by=cast.researcher, model=model, recipe=Recipe("tfidf", "Drug"))
