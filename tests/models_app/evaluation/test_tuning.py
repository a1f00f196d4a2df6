from itertools import islice
from types import SimpleNamespace

import pytest

from annotation.errors import UserError
from models_app.engines.cnn import settings as cnn
from models_app.engines.protocol import silent
from models_app.evaluation.folds import Trainer
from models_app.evaluation.tuning import Budget, TrialResult, open_ended, tune
from tests.toy_notes import LONELY, notes, training

# So strongly penalised that it learns nothing.
HOPELESS = {"c": 0.001, "character_ngrams": 0, "joined_ngrams": 0}


def tuned(kind, given, *arguments, on_trial=None, **options):
    trainer, trials = Trainer(kind, given, given.validation), []
    rows = () if given.validation else trainer.own_rows
    settings = tune(trainer, *arguments, seed=0, rows=rows, on_trial=on_trial or trials.append, **options)
    return SimpleNamespace(settings=settings, trials=trials)


@pytest.mark.parametrize("validation", [notes(LONELY, 20, seed=1), []], ids=["validation", "held back"])
def test_tuning_improves_on_its_start_within_the_budget(validation):
    told = []
    tuning = tuned(
        "tfidf", training(LONELY, validation=validation), HOPELESS, Budget(4), silent, on_trial=told.append
    )
    assert [trial.number for trial in told] == [1, 2, 3, 4]
    assert told[0].score == 0.5 and max(trial.score for trial in told) == 1
    assert tuning.settings["c"] >= 1 and tuning.settings["character_ngrams"] == 0


def test_no_trial_starts_after_the_time_is_spent():
    assert len(tuned("tfidf", training(LONELY), HOPELESS, Budget(50, minutes=1e-9), silent).trials) == 1


def test_a_resumed_search_goes_on_as_if_never_stopped():
    whole = tuned("tfidf", training(LONELY), HOPELESS, Budget(10), silent).trials
    stored, told = [TrialResult.from_json(trial.to_json()) for trial in whole[:8]], []
    tuned("tfidf", training(LONELY), HOPELESS, Budget(10), silent, earlier=stored, on_trial=told.append)
    assert [(trial.number, trial.settings) for trial in told] == [
        (trial.number, trial.settings) for trial in whole[8:]
    ]


def test_what_cannot_be_tuned_is_refused():
    with pytest.raises(UserError, match="different answers"):
        tuned("tfidf", training(LONELY, validation=notes(LONELY, 1)), {}, Budget(), silent)
    with pytest.raises(UserError, match="no staged search"):
        tuned("tfidf", training(LONELY), {}, Budget(), silent, strategy="staged")
    with pytest.raises(UserError, match=r"No trial could be trained.*too few examples"):
        tuned("tfidf", training(LONELY, 4, validation=notes(LONELY, 8, seed=1)), {}, Budget(2), silent)


def test_the_staged_search_settles_one_setting_after_another():
    def score(settings):
        sizes = settings["kernel_sizes"]
        fit = -abs(sum(sizes) / len(sizes) - 7) + len(set(sizes)) / 10
        return 100 + fit - abs(settings["filters"] - 400) / 1000 - abs(settings["dropout"] - 0.1)

    search = cnn.ENGINE.staged_search(cnn.PRESETS["coquet"])
    tried = [next(search)]
    with pytest.raises(StopIteration):
        while True:
            tried.append(search.send(score(tried[-1][1])))
    best = max((settings for _, settings in tried), key=score)
    assert (best["kernel_sizes"], best["filters"], best["dropout"]) == ([6, 7, 8], 400, 0.1)
    assert [settings["kernel_sizes"] for _, settings in tried[1:11]] == [[size] for size in range(1, 11)]
    assert len({str(settings) for _, settings in tried}) == len(tried) <= Budget().trials


@pytest.mark.slow
def test_a_staged_trial_reports_the_spread_of_its_runs():
    settings = {"epochs": 1, "learning_rate": 1e-5, "word2vec": "none", "head_start": 0}
    [trial] = tuned("cnn", training(LONELY), settings, Budget(1), silent, strategy="staged").trials
    assert trial.spread > 0


@pytest.mark.parametrize("preset", cnn.PRESETS.values(), ids=cnn.PRESETS)
def test_every_proposed_network_is_valid_and_of_the_same_sort(preset):
    for _, proposed in islice(open_ended(cnn.ENGINE, preset, seed=0), 10):
        assert cnn.check(proposed) == proposed
        assert all(bool(proposed[name]) == bool(preset[name]) for name in ("convolutional_layers", "length"))
