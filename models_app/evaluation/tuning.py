"""The search for better settings, under a budget. It never sees a test patient."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, Literal

from annotation.errors import UserError
from annotation.text.markup import Record
from models_app.engines.declaration import Engine, Proposal, Search
from models_app.engines.examples import truth_of
from models_app.engines.protocol import Progress, Settings, Training, part_of
from models_app.evaluation.folds import Trainer, patient_folds
from models_app.evaluation.metrics import weighted_auc

Strategy = Literal["search", "staged"]

MOST_TRIALS = 500
# Runs differ by their seed alone, so the staged search compares means, and reports the spread.
STAGED_RUNS = 2
RANDOM_TRIALS = 6


@dataclass(frozen=True)
class Budget:
    """No trial starts once either is spent."""

    trials: int = 25
    minutes: float = 30

    def __post_init__(self) -> None:
        if not 1 <= self.trials <= MOST_TRIALS or not self.minutes > 0:
            raise UserError(f"Give tuning 1 to {MOST_TRIALS} trials, and more than 0 minutes.")


class Trial(Record, frozen=True, omit_defaults=False):
    number: int
    stage: str
    settings: dict[str, Any]
    # Weighted AUC: the mean over runs, and their standard deviation if there are several.
    score: float | None
    spread: float | None
    seconds: float
    # Why there is no score.
    reason: str = ""


@dataclass(frozen=True)
class Tuning:
    settings: dict[str, Any]
    trials: list[Trial]


def tune(
    kind: str,
    training: Training,
    settings: Settings,
    budget: Budget,
    progress: Progress,
    *,
    strategy: Strategy = "search",
    on_trial: Callable[[Trial], None] | None = None,
    earlier: Sequence[Trial] = (),
) -> Tuning:
    """Scores on validation or, if there is none, on a quarter of the training patients.

    The first trial is of the given settings, so the result is never worse than they are. Trials in
    `earlier` are not run again, and the search goes on as if it had never stopped.
    """
    trainer = Trainer(kind, training, training.validation)
    everything = trainer.training
    learn, score = (
        list(range(len(training.examples))),
        list(range(len(training.examples), len(everything.examples))),
    )
    if not score:
        learn, score = hold_back(everything, learn, training.seed)
    return tune_rows(
        trainer,
        learn,
        score,
        settings,
        budget,
        progress,
        seed=training.seed,
        strategy=strategy,
        on_trial=on_trial,
        earlier=earlier,
    )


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


def hold_back(training: Training, rows: Sequence[int], seed: int) -> tuple[list[int], list[int]]:
    """Split rows by patient, three quarters to one."""
    held = set(patient_folds([training.examples[row] for row in rows], 4, seed)[0])
    return [row for place, row in enumerate(rows) if place not in held], [
        rows[place] for place in sorted(held)
    ]


def tune_rows(
    trainer: Trainer,
    learn: Sequence[int],
    score: Sequence[int],
    settings: Settings,
    budget: Budget,
    progress: Progress,
    *,
    seed: int,
    strategy: Strategy = "search",
    on_trial: Callable[[Trial], None] | None = None,
    earlier: Sequence[Trial] = (),
) -> Tuning:
    engine = trainer.engine
    engine.require_tunable(strategy)
    truth = truth_of((trainer.training.examples[row].answers for row in score), trainer.training.target)
    if weighted_auc(truth, truth.astype(float)) is None:
        raise UserError(
            "Tuning needs validation items with different answers. Annotate more, and freeze again."
        )
    runs = STAGED_RUNS if strategy == "staged" else 1

    def attempt(number: int, stage: str, proposed: Settings) -> Trial:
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
        return Trial(
            number,
            stage,
            dict(proposed),
            fmean(found) if found else None,
            spread,
            time.monotonic() - began,
            reason,
        )

    base, staged = engine.check(settings), engine.staged_search
    search = staged(base) if staged and strategy == "staged" else open_ended(engine, base, seed)
    stored = {trial.number: trial for trial in earlier}
    trials: list[Trial] = []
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
    return Tuning(max(scored, key=lambda trial: trial.score or 0).settings, trials)
