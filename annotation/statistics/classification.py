"""How well answers match a reference. Each function takes numbers, or arrays with a row for each resample.

`found` counts the answers given, `gold` those of the reference, and `right` those that are in both.
"""

import numpy as np

from annotation.statistics.arrays import Array, ratio


def precision(right: Array | float, found: Array | float) -> Array:
    """The positive predictive value. Counted on negatives, it is the negative predictive value."""
    return ratio(right, found)


def recall(right: Array | float, gold: Array | float) -> Array:
    """The sensitivity. Counted on negatives, it is the specificity."""
    return ratio(right, gold)


def f1(right: Array | float, found: Array | float, gold: Array | float) -> Array:
    """It is the same whichever side is taken as the reference (Hripcsak and Rothschild 2005)."""
    return ratio(2 * right, found + gold)


def auc(positive: Array, scores: Array, weights: Array) -> Array:
    """The area under the ROC curve for each row of weights, with ties counted as half."""
    negatives = np.flatnonzero(~positive)
    negatives = negatives[np.argsort(scores[negatives])]
    below = np.zeros((len(weights), len(negatives) + 1))
    np.cumsum(weights[:, negatives], axis=1, out=below[:, 1:])
    beaten = below[:, scores[negatives].searchsorted(scores[positive], "left")]
    beaten += below[:, scores[negatives].searchsorted(scores[positive], "right")]
    of_positives = weights[:, positive]
    return ratio((of_positives * beaten).sum(axis=1) / 2, of_positives.sum(axis=1) * below[:, -1])
