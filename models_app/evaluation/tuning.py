"""The search for better settings, under a budget. It never sees a test patient."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from annotation.errors import UserError
from annotation.text.markup import Record
from models_app.engines.declaration import Engine, Proposal, Search
from models_app.engines.examples import truth_of
from models_app.engines.protocol import Progress, Settings, part_of
from models_app.evaluation.folds import Trainer, hold_back
from models_app.evaluation.metrics import weighted_auc

# Runs differ by their seed alone, so the staged search compares means, and reports the spread.
STAGED_RUNS = 2
RANDOM_TRIALS = 6


@dataclass(frozen=True)
class Budget:
    """No trial starts once either is spent."""

    trials: int = 25
    minutes: float = 30


class TrialResult(Record, frozen=True, omit_defaults=False):
    number: int
    stage: str
    settings: dict[str, Any]
    # Weighted AUC: the mean over runs, and their standard deviation if there are several.
    score: float | None
    spread: float | None
    seconds: float
    # Why there is no score.
    reason: str = ""


def open_ended(engine: Engine, base: Proposal, seed: int) -> Search:
    """Optuna's tree-structured Parzen estimator, over the engine's search space."""
    # Optuna is slow to import, and reading stored trials needs none of it.
    import optuna

    assert engine.search_space
    yield "Starting settings", base
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    while True:
        trial = study.ask()
        score = yield "Search", base | engine.search_space(trial, base)
        # A failure counts as the worst score, so that the search leaves that region.
        study.tell(trial, score or 0.0)


def tune(
    trainer: Trainer,
    settings: Settings,
    budget: Budget,
    progress: Progress,
    *,
    seed: int,
    rows: Sequence[int] = (),
    strategy: str = "search",
    on_trial: Callable[[TrialResult], None] | None = None,
    earlier: Sequence[TrialResult] = (),
) -> Settings:
    """The best settings, as scored on the trainer's held-out items or on a quarter of the patients in `rows`.

    The first trial is of the given settings, so the result is never worse than they are. Trials in
    `earlier` are not run again, and the search goes on as if it had never stopped.
    """
    engine, examples = trainer.engine, trainer.training.examples
    learn, score = hold_back(examples, rows, seed) if rows else (trainer.own_rows, trainer.held_out_rows)
    engine.require_tunable(strategy)
    truth = truth_of((examples[row].answers for row in score), trainer.training.target)
    if weighted_auc(truth, truth.astype(float)) is None:
        raise UserError(
            "Tuning needs validation items with different answers. Annotate more, and freeze again."
        )
    runs = STAGED_RUNS if strategy == "staged" else 1

    def attempt(number: int, stage: str, proposed: Settings) -> TrialResult:
        began, reason = time.monotonic(), ""
        found: list[float] = []
        done = (number - 1) / budget.trials
        for run in range(runs):
            width = 1 / budget.trials / runs
            share = part_of(progress, done + run * width, done + (run + 1) * width, f"Trial {number}")
            try:
                probabilities = trainer.probabilities(learn, score, proposed, seed + run, share)
            except UserError as error:
                found, reason = [], str(error)
                break
            found.append(weighted_auc(truth, probabilities) or 0.0)
        spread = stdev(found) if len(found) > 1 else None
        mean, seconds = fmean(found) if found else None, time.monotonic() - began
        return TrialResult(number, stage, dict(proposed), mean, spread, seconds, reason)

    base, staged = engine.check(settings), engine.staged_search
    search = staged(base) if staged and strategy == "staged" else open_ended(engine, base, seed)
    stored = {trial.number: trial for trial in earlier}
    trials: list[TrialResult] = []
    while len(trials) < budget.trials and sum(trial.seconds for trial in trials) < 60 * budget.minutes:
        try:
            stage, proposed = search.send(trials[-1].score) if trials else next(search)
        except StopIteration:
            break
        number = len(trials) + 1
        trials.append(stored.get(number) or attempt(number, stage, proposed))
        if on_trial and number not in stored:
            on_trial(trials[-1])
    scored = [trial for trial in trials if trial.score is not None]
    if not scored:
        raise UserError(f"No trial could be trained. {trials[0].reason}")
    return max(scored, key=lambda trial: trial.score or 0).settings
