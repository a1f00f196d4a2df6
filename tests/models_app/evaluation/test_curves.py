from dataclasses import replace

import pytest

from annotation.errors import UserError
from models_app.engines.protocol import silent
from models_app.engines.tfidf import engine
from models_app.evaluation.curves import CurveSampler, DrawResult, check_sizes, default_sizes, summarise
from models_app.evaluation.folds import Trainer
from models_app.evaluation.metrics import weighted_auc
from tests.toy_notes import GRADE, SYMPTOMS, notes, texts, training, truth

HELD_OUT = notes(GRADE, 40, seed=1)


def draws(aucs):
    return [DrawResult(size, 0, size, auc) for size, auc in aucs.items()]


def test_a_draw_is_a_plain_fit_on_just_that_many_items_whatever_ran_before():
    # With answers that the text does not give, the AUC shows any small difference in the model.
    blank = notes(SYMPTOMS, 40, seed=1)
    held_out = [replace(each, answers=other.answers) for each, other in zip(blank, HELD_OUT, strict=True)]
    curve = CurveSampler("tfidf", training(GRADE), held_out, {})
    curve.draw(60, 1)
    drawn = [training(GRADE).examples[row] for row in curve.rows(14, 0)]
    model = engine.fit(replace(training(GRADE), examples=drawn), {}, silent)
    expected = weighted_auc(truth(held_out, GRADE), model.predict(texts(held_out)))
    assert len(drawn) == 14 and expected not in (0.5, 1)
    assert curve.draw(14, 0).auc == pytest.approx(expected)
    assert curve.draw(14, 0) == CurveSampler("tfidf", training(GRADE), held_out, {}).draw(14, 0)
    assert curve.rows(14, 0) != curve.rows(14, 1)


def test_a_failed_fit_has_a_reason_and_no_score():
    curve = CurveSampler("tfidf", training(GRADE), HELD_OUT, {})
    assert curve.draw(80, 0).auc == 1
    failed = DrawResult.from_json(curve.draw(4, 0).to_json())
    assert failed.auc is None and "too few examples" in failed.reason


def test_tuning_stays_inside_the_draw(monkeypatch):
    calls, real = [], Trainer.probabilities

    def spy(self, learn, score, *rest):
        calls.append({*learn, *score})
        return real(self, learn, score, *rest)

    monkeypatch.setattr(Trainer, "probabilities", spy)
    curve = CurveSampler("tfidf", training(GRADE), HELD_OUT, {}, tuning_trials=3)
    assert curve.draw(50, 0).auc > 0.9
    assert calls[:-1] == [set(curve.rows(50, 0))] * 3


def test_a_curve_refuses_to_score_on_its_own_patients():
    with pytest.raises(UserError, match="also learns from"):
        CurveSampler("tfidf", training(GRADE), notes(GRADE, 8), {})


def test_sizes_stop_at_the_number_of_items():
    assert default_sizes(210) == [25, 50, 100, 210]
    with pytest.raises(UserError, match="from 10 to 210"):
        check_sizes([50, 400], 210)


def test_the_smallest_passing_size_ignores_a_few_lucky_draws():
    unlucky = [DrawResult(25, repeat, 25, None, "Too few.") for repeat in range(1, 5)]
    summary = summarise([*draws({200: 0.97, 25: 0.99, 50: 0.9, 100: 0.95}), *unlucky])
    assert summary["goals"] == [{"auc": 0.95, "size": 100}, {"auc": 0.98, "size": None}]
    assert [summary["points"][0][name] for name in ("draws", "failed", "reason")] == [1, 4, "Too few."]


def test_advice_follows_the_curves_slope():
    rising = summarise(draws({100: 0.8, 200: 0.9, 400: 0.95}))["advice"]
    assert rising["pays"] and rising["gain"] == pytest.approx(0.025)
    assert summarise(draws({100: 0.9, 200: 0.901, 400: 0.902}))["advice"]["pays"] is False
    assert summarise(draws({100: 0.8, 200: 0.9}))["advice"]["pays"] is None
    assert summarise(draws({100: 0.8, 200: 0.9, 400: 0.95}), available=9000)["advice"]["pays"] is None
    assert summarise([])["points"] == []
