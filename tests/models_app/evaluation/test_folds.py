import random

import numpy as np
import pytest

from annotation.errors import UserError
from models_app.engines.cnn.engine import NeuralPredictor
from models_app.engines.protocol import Example, Training, silent
from models_app.engines.tfidf.engine import TfidfPredictor
from models_app.evaluation.folds import Trainer, patient_folds
from models_app.evaluation.metrics import weighted_auc
from tests.toy_notes import LONELY, notes, training, truth


def out_of_fold(given):
    trainer, probabilities = Trainer("tfidf", given), np.empty((len(given.examples), 2))
    for fold in patient_folds(given.examples, 5):
        rest = [row for row in range(len(probabilities)) if row not in fold]
        probabilities[fold] = trainer.probabilities(rest, fold, {}, 0, silent)
    return probabilities


def test_folds_keep_patients_whole_and_share_out_a_rare_answer():
    examples = [
        Example("", ("yes" if row in (0, 3, 6, 9, 12) else "no",), str(row // 3)) for row in range(90)
    ]
    folds = patient_folds(examples, 5)
    assert sorted(row for fold in folds for row in fold) == list(range(90))
    assert sum(len({examples[row].patient for row in fold}) for fold in folds) == 30
    assert [sum(examples[row].answers == ("yes",) for row in fold) for fold in folds] == [1] * 5
    with pytest.raises(UserError, match="need at least 5 patients"):
        patient_folds(examples[:6], 5)


def test_cross_validation_rewards_learning_but_not_remembering_patients():
    given = training(LONELY)
    assert weighted_auc(truth(given.examples, LONELY), out_of_fold(given)) == 1
    rng = random.Random(0)
    names = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=9)) for _ in range(60)]
    copied = [Example(name, (LONELY.answers[number % 2],), name) for number, name in enumerate(names)] * 5
    assert weighted_auc(truth(copied, LONELY), out_of_fold(Training(LONELY, copied))) < 0.7


def test_word2vec_is_not_given_a_note_that_holds_scored_text(monkeypatch):
    examples, given = notes(LONELY, 20), []

    def fit(trainings, settings, progress):
        given.extend(trainings)
        return TfidfPredictor.fit(trainings, {}, progress)

    monkeypatch.setattr(NeuralPredictor, "fit", fit)
    unlabelled = [f"Before. {examples[19].text} After.", "Another note."]
    Trainer("cnn", Training(LONELY, examples, unlabelled=unlabelled)).probabilities(
        range(18), [18, 19], {}, 0, silent
    )
    assert given[0].unlabelled == ["Another note."] and given[0].examples == examples[:18]
    # Other patients' notes may repeat a validation sentence, and a trial must read what training will.
    Trainer("cnn", Training(LONELY, examples[:18], unlabelled=unlabelled), examples[18:]).probabilities(
        range(18), [18, 19], {}, 0, silent
    )
    assert given[1].unlabelled == unlabelled
