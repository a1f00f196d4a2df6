"""A model's scores as a JSON record, with intervals from a bootstrap over patients.

A figure is {"value", "ci"}; where either is None, "reason" says why.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models_app.engines.examples import Truth
from models_app.engines.protocol import Probabilities, Target
from models_app.evaluation.decisions import Thresholds, decide, positive_answer, sweep
from models_app.evaluation.measures import BY_ANSWER, MEANS, Floats, aucs, by_answer, mean_of
from models_app.evaluation.resampling import resamples

Figure = dict[str, Any]

# Of two answers, papers report these for the one that is looked for, and not their means over both.
OF_SOUGHT = ("f1", "precision", "recall", "specificity")
FEW_POSITIVES = 10
MOST_POINTS = 200
CALIBRATION_BINS = 10
NO_ITEMS = "There are no items to score."


def weighted_auc(truth: Truth, probabilities: Probabilities) -> float | None:
    """One-against-rest AUC, weighted by how many items have each answer. None if no answer varies."""
    each = aucs(truth, probabilities, np.ones((1, len(truth))))[0]
    defined = ~np.isnan(each)
    return float(np.average(each[defined], weights=truth.sum(axis=0)[defined])) if defined.any() else None


def scores(
    truth: Truth,
    probabilities: Probabilities,
    target: Target,
    patients: Sequence[Hashable],
    *,
    weights: Sequence[float] | None = None,
    strata: Sequence[Hashable] | None = None,
    threshold: Thresholds = None,
    draws: int = 1000,
    seed: int = 0,
) -> dict[str, Any]:
    """`weights` are the inverse of each item's chance of being sampled. Counts are never weighted."""
    given = decide(probabilities, target, threshold)
    counted, (measured,) = _measured(truth, [(probabilities, given)], patients, weights, strata, draws, seed)
    answers: list[dict[str, Any]] = [
        {
            "answer": answer,
            "positives": int(truth[:, column].sum()),
            "predicted": int(given[:, column].sum()),
            **{
                name: _figure(measured[name][:, column], _why_undefined(name, answer, truth[:, column]))
                for name in BY_ANSWER
            },
            **_curves(truth[:, column], probabilities[:, column], counted),
        }
        for column, answer in enumerate(target.answers)
    ]
    overall = {"accuracy": _figure(measured["accuracy"], NO_ITEMS)}
    for name in MEANS:
        columns = _defined(name, measured)
        overall[name] = _mean_figure(mean_of(name, measured, columns), columns, target, len(truth))
    if sought := positive_answer(target):
        overall |= {name: answers[target.answers.index(sought)][name] for name in OF_SOUGHT}
    return {
        "sought": sought,
        "items": len(truth),
        "patients": len(set(patients)),
        "weighted": weights is not None,
        "cautions": _cautions(truth, target),
        "overall": overall,
        "answers": answers,
        "confusion": None if target.several else (truth.T.astype(int) @ given.astype(int)).tolist(),
    }


def paired_difference(
    truth: Truth,
    new: Probabilities,
    old: Probabilities,
    target: Target,
    patients: Sequence[Hashable],
    *,
    weights: Sequence[float] | None = None,
    strata: Sequence[Hashable] | None = None,
    thresholds: tuple[Thresholds, Thresholds] = (None, None),
    draws: int = 1000,
    seed: int = 0,
) -> dict[str, Figure]:
    """Each overall score of `new` less that of `old`, with both scored on the same resamples."""
    models = [(each, decide(each, target, limit)) for each, limit in zip((new, old), thresholds, strict=True)]
    _, (first, second) = _measured(truth, models, patients, weights, strata, draws, seed)
    differences = {"accuracy": _figure(first["accuracy"] - second["accuracy"], NO_ITEMS)}
    for name in MEANS:
        columns = _defined(name, first) & _defined(name, second)
        gaps = mean_of(name, first, columns) - mean_of(name, second, columns)
        differences[name] = _mean_figure(gaps, columns, target, len(truth))
    if sought := positive_answer(target):
        column, reason = target.answers.index(sought), "It is undefined for one of the two."
        for name in OF_SOUGHT:
            differences[name] = _figure(first[name][:, column] - second[name][:, column], reason)
    return differences


def _measured(
    truth: Truth,
    models: Sequence[tuple[Probabilities, Truth]],
    patients: Sequence[Hashable],
    weights: Sequence[float] | None,
    strata: Sequence[Hashable] | None,
    draws: int,
    seed: int,
) -> tuple[Floats, list[dict[str, Floats]]]:
    """The items' weights, and each model's measures: row 0 as observed, then one for each resample."""
    counted = np.ones(len(truth)) if weights is None else np.asarray(weights, dtype=np.float64)
    blocks = [[by_answer(truth, *model, counted[None])] for model in models]
    for times in resamples(patients, strata, draws, seed) if len(set(patients)) > 1 else ():
        for found, model in zip(blocks, models, strict=True):
            found.append(by_answer(truth, *model, times * counted))
    return counted, [
        {name: np.concatenate([block[name] for block in found]) for name in found[0]} for found in blocks
    ]


def _defined(mean: str, measured: dict[str, Floats]) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(measured[mean.split("_")[1]][0]))


def _figure(values: Floats, why_undefined: str) -> Figure:
    value, resampled = float(values[0]), values[1:][~np.isnan(values[1:])]
    if np.isnan(value):
        return {"value": None, "ci": None, "reason": why_undefined}
    if 2 * len(resampled) < len(values):
        return {"value": value, "ci": None, "reason": "There are too few patients for an interval."}
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    if high - low < 1e-12:
        reason = "Resampling these patients never changes the value, so it gives no interval."
        return {"value": value, "ci": None, "reason": reason}
    return {"value": value, "ci": [low, high]}


def _mean_figure(values: Floats, columns: NDArray[np.bool_], target: Target, items: int) -> Figure:
    reason = "It needs items both with and without an answer, and these items give it for no answer."
    left_out = [answer for answer, used in zip(target.answers, columns, strict=True) if not used]
    return _figure(values, reason if items else NO_ITEMS) | {"left_out": left_out}


def _why_undefined(measure: str, answer: str, positive: NDArray[np.bool_]) -> str:
    if not len(positive):
        return NO_ITEMS
    if measure == "precision":
        return f"The model never answers “{answer}”."
    return (
        f"Every item has the answer “{answer}”." if positive.all() else f"No item has the answer “{answer}”."
    )


def _cautions(truth: Truth, target: Target) -> list[str]:
    return [
        f"Only {count} of these items {'has' if count == 1 else 'have'} the answer “{answer}”, so its scores "
        "are rough and their intervals too narrow."
        for answer, count in zip(target.answers, truth.sum(axis=0).tolist(), strict=True)
        if 0 < count < FEW_POSITIVES
    ]


def _curves(
    positive: NDArray[np.bool_], probabilities: Floats, weights: Floats
) -> dict[str, list[list[float]]]:
    """ROC as (false, true positive rate); (recall, precision); calibration (predicted, observed, items)."""
    if positive.all() or not positive.any():
        return {"roc": [], "precision_recall": [], "calibration": []}
    _, true, false = sweep(positive, probabilities, weights)
    recall, alarms = true / true[-1], false / false[-1]
    # Evenly along the curve, so that a rare answer's steep start is not skipped.
    kept = np.unique(np.searchsorted(recall + alarms, np.linspace(0, 2, MOST_POINTS)).clip(max=len(true) - 1))
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return {
        "roc": [[0.0, 0.0], *np.column_stack([alarms, recall])[kept].round(4).tolist()],
        "precision_recall": np.column_stack([recall, true / (true + false)])[kept].round(4).tolist(),
        "calibration": [
            [
                round(float(np.average(probabilities[inside], weights=weights[inside])), 4),
                round(float(np.average(positive[inside], weights=weights[inside])), 4),
                int(inside.sum()),
            ]
            for inside in (bins == number for number in np.unique(bins))
        ],
    }
