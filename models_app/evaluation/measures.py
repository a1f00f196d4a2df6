"""Every score of one set of predictions, under many weightings of the items at once. NaN is undefined."""

import numpy as np
from numpy.typing import NDArray

from models_app.engines.examples import Truth
from models_app.engines.protocol import Probabilities

Floats = NDArray[np.float64]

BY_ANSWER = ("precision", "recall", "f1", "specificity", "auc")
MEANS = (
    "weighted_auc",
    "macro_auc",
    "macro_precision",
    "macro_recall",
    "macro_f1",
    "macro_specificity",
    "weighted_f1",
)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0))


def aucs(truth: Truth, probabilities: Probabilities, weights: Floats) -> Floats:
    """One against the rest, with ties counted as half: a row for each weighting, a column for each answer."""
    columns = []
    for positive, scores in zip(truth.T, probabilities.T, strict=True):
        negatives = np.flatnonzero(~positive)
        negatives = negatives[np.argsort(scores[negatives])]
        below = np.zeros((len(weights), len(negatives) + 1))
        np.cumsum(weights[:, negatives], axis=1, out=below[:, 1:])
        beaten = below[:, scores[negatives].searchsorted(scores[positive], "left")]
        beaten += below[:, scores[negatives].searchsorted(scores[positive], "right")]
        of_positives = weights[:, positive]
        columns.append(
            _ratio((of_positives * beaten).sum(axis=1) / 2, of_positives.sum(axis=1) * below[:, -1])
        )
    return np.column_stack(columns)


def by_answer(truth: Truth, probabilities: Probabilities, given: Truth, weights: Floats) -> dict[str, Floats]:
    hits, misses = weights @ (truth & given), weights @ (truth & ~given)
    false_alarms, rejections = weights @ (~truth & given), weights @ (~truth & ~given)
    return {
        "precision": _ratio(hits, hits + false_alarms),
        "recall": _ratio(hits, hits + misses),
        "f1": _ratio(2 * hits, 2 * hits + misses + false_alarms),
        "specificity": _ratio(rejections, rejections + false_alarms),
        "auc": aucs(truth, probabilities, weights),
        "positives": hits + misses,
        "accuracy": _ratio(weights @ (truth == given).all(axis=1), weights.sum(axis=1)),
    }


def mean_of(name: str, measured: dict[str, Floats], columns: NDArray[np.bool_]) -> Floats:
    """One of MEANS over the chosen answers, so that each resample estimates the same thing."""
    how, measure = name.split("_")
    values = measured[measure][:, columns]
    shares = measured["positives"][:, columns] if how == "weighted" else np.ones(values.shape)
    return _ratio(np.where(shares > 0, values * shares, 0).sum(axis=1), shares.sum(axis=1))
