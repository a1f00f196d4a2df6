"""Uncertainty scores from 0 to 1. A person should review the items with the highest first."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models_app.engines.examples import Truth
from models_app.engines.protocol import Probabilities, Target


def doubt(probabilities: Probabilities, target: Target) -> NDArray[np.float64]:
    """How close the two likeliest answers are; if several can hold, how close any is to even odds."""
    if target.several:
        return np.asarray(1 - np.abs(2 * probabilities - 1).min(axis=1))
    ranked = np.sort(probabilities, axis=1)
    return np.asarray(1 - (ranked[:, -1] - ranked[:, -2]))


def disagreement(models: Sequence[Probabilities]) -> NDArray[np.float64]:
    """The widest gap between two models' probabilities for any one answer."""
    return np.asarray(np.ptp(np.stack(models), axis=0).max(axis=1))


def contradiction(truth: Truth, probabilities: Probabilities) -> NDArray[np.float64]:
    """How sure the model is that gold is wrong.

    A model repeats the labels that it learned from, so give this cross-validated probabilities.
    """
    return np.asarray(np.abs(probabilities - truth).max(axis=1))
