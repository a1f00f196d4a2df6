from functools import partial

import pytest

from models_app.engines.tfidf.engine import TfidfPredictor
from tests.cast import run_waiting_jobs
from tests.models_app.browsing import Browser
from tests.models_app.study import add_gold, freeze, gold_note, trained


def test_a_version_that_ranks_as_well_but_answers_yes_to_everything_does_not_go_live(cast, monkeypatch):
    add_gold(cast)
    freeze(cast)
    first, fit, outputs = trained(cast), TfidfPredictor.fit, TfidfPredictor.outputs

    def leaning_to_yes(predictor, by_target):
        return outputs(predictor, [each * 0.4 + [0.6, 0] for each in by_target])

    def fit_leaning_to_yes(*given):
        predictor = fit(*given)
        predictor.outputs = partial(leaning_to_yes, predictor)
        return predictor

    monkeypatch.setattr(TfidfPredictor, "fit", fit_leaning_to_yes)
    freeze(cast)
    run_waiting_jobs()
    overall = first.model.versions.get(number=2).evaluations.get().scores["note"]["overall"]
    assert (overall["weighted_auc"]["value"], overall["specificity"]["value"]) == (1, 0)
    first.model.refresh_from_db()
    assert first.model.live == first
    page = Browser(cast).read("model", first.model)
    assert "macro F1 was worse than version 1" in page and "(0.33 against 1.00)" in page


@pytest.mark.parametrize(("answers", "live"), [(("yes", "yes"), 1), (("yes", "no"), 2)])
def test_an_automatic_version_goes_live_only_where_validation_has_different_answers(cast, answers, live):
    add_gold(cast, validation=0)
    for answer in answers:
        gold_note(cast, answer, "validation")
    freeze(cast)
    model = trained(cast).model
    freeze(cast)
    run_waiting_jobs()
    model.refresh_from_db()
    assert model.live.number == live
