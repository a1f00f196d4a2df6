"""Promise 7: test patients teach nothing, and no version is tested on a patient whose text it learned."""

import zipfile

import pytest

from annotation.errors import NotAllowed
from annotation.models import AuditEntry
from models_app import access
from models_app.experiments.actions import CurveDesign, create_curve, start_curve, start_tuning
from models_app.models import LookAtTest
from models_app.recipe import Recipe
from models_app.training.actions import start_evaluation
from models_app.training.models import delete_model
from tests.cast import Cast
from tests.models_app.browsing import Browser
from tests.models_app.study import (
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


def all_that_is_learned(cast, gold_set, probe):
    version = trained(cast, favour="recall")
    again = train(cast, version.model)
    tuning = start_tuning(by=cast.researcher, model=version.model, trials=2, minutes=5)
    curve = create_curve(
        by=cast.researcher,
        gold_set=gold_set,
        design=CurveDesign({"a": Recipe("tfidf", "urgent")}, sizes=[12], repeats=2),
    )
    finish(start_curve(by=cast.researcher, curve=curve))
    return {
        "probabilities": applied(cast, version)[probe].probabilities,
        "thresholds": version.thresholds,
        "verdict": again.verdict,
        "validation": [each.scores for each in version.evaluations.all()],
        "folds": scored(cast, version, "folds").scores,
        "trials": [
            (trial.body["settings"], trial.body["score"]) for trial in tuning.trials.order_by("number")
        ],
        "draws": [draw.body for draw in curve.draws.order_by("repeat")],
    }


@pytest.mark.parametrize("validation", [6, 0])
def test_nothing_that_is_learned_depends_on_the_test_patients(db, validation):
    shared = [(answer, text_for(answer)) for answer in ("yes", "no") * 11]
    learned = []
    # The second study's test patients say the opposite, in words that the probe has too.
    for name, swapped in (("One", {"yes": "yes", "no": "no"}), ("Two", {"yes": "no", "no": "yes"})):
        cast = Cast(name)
        for number, (answer, text) in enumerate(shared):
            gold_note(cast, answer, "validation" if number < validation else "train", text)
        probe = cast.note("Chest pain, without complaints. Study Two.")
        for answer in ("yes", "no") * 4:
            gold_note(cast, swapped[answer], "test", f"{text_for(answer)} Study {name}.")
        learned.append(all_that_is_learned(cast, freeze(cast), probe))
        assert not LookAtTest.objects.exists()
    assert learned[0] == learned[1]
    assert len(learned[0]["trials"]) == len(learned[0]["draws"]) == 2


@pytest.mark.slow
def test_word2vec_reads_no_held_out_note_and_whom_it_read_is_never_tested(cast):
    add_gold(cast)
    free = cast.note(text_for("yes") + " zebrafish" * 20)
    tested = in_split(cast.note("quokka " * 20), "test")
    in_split(cast.note("axolotl " * 20), "validation")
    cast.note(tested.text.upper())
    freeze(cast)
    version = trained(cast, "cnn", settings={"word2vec_text": "project", "epochs": 1, "embedding_size": 8})
    with zipfile.ZipFile(version.file.open()) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert b"zebrafish" in stored
    assert b"quokka" not in stored
    assert b"axolotl" not in stored

    # Later that patient joins the test split, and so does one whose note is a copy.
    version.model.follows_gold = False
    version.model.save()
    resolve(cast, in_split(free, "test"), answered("yes"))
    gold_note(cast, "yes", "test", free.text)
    newcomer = gold_note(cast, "no", "test")
    evaluation = scored(cast, version, "test", freeze(cast))
    assert evaluation.scores["note"]["items"] == 5
    assert evaluation.outcomes.filter(item__note=newcomer).exists()
    assert "joined the test split: 2" in evaluation.remarks[0]


def test_scoring_on_test_is_deliberate_and_its_count_outlives_the_model(cast):
    add_gold(cast)
    gold_set = freeze(cast)
    version = trained(cast)
    assert [each.on for each in version.evaluations.all()] == ["validation"]
    twice = [start_evaluation(by=cast.researcher, version=version, on="test") for _ in range(2)]
    assert twice[0] == twice[1]
    finish(twice[0])
    scored(cast, version, "test")
    create_curve(
        by=cast.researcher, gold_set=gold_set, design=CurveDesign({"a": version.recipe}, on_test=True)
    )
    delete_model(by=cast.researcher, model=version.model)
    assert LookAtTest.objects.count() == AuditEntry.objects.filter(action="scored on test").count() == 3


def test_mistakes_on_test_patients_are_not_shown(cast):
    add_gold(cast)
    slip = gold_note(cast, "no", "test", text_for("yes"))
    freeze(cast)
    version = trained(cast)
    evaluation = scored(cast, version, "test")
    with pytest.raises(NotAllowed):
        access.errors(cast.researcher, evaluation)
    assert Browser(cast).get("explanation", version, slip).status_code == 403
    assert Browser(cast).get("model_version", version).context["shown"].on == "validation"


def test_a_gold_set_without_test_items_says_so_and_counts_nothing(cast):
    add_gold(cast, validation=0, test=0)
    freeze(cast)
    job = start_evaluation(by=cast.researcher, version=trained(cast), on="test")
    assert "has no test item" in failure_of(job)
    assert not LookAtTest.objects.exists()
