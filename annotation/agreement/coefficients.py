"""Chance-corrected coefficients, from sums that add up over patients.

Answers lie on the last axis, so one call serves a single table or every bootstrap draw at once.
An undefined value is NaN here; `statistics.intervals.estimate` turns it into a reason.
"""

from typing import Literal

import numpy as np

from annotation.statistics.arrays import Array, ratio
from annotation.statistics.classification import f1

Weighting = Literal["linear", "quadratic"]
WEIGHTINGS: tuple[Weighting, ...] = ("linear", "quadratic")


def distances(levels: int, weighting: Weighting) -> Array:
    """How far apart each two of the declared levels are, whether or not anyone used them."""
    steps: Array = np.abs(np.subtract.outer(np.arange(levels), np.arange(levels)))
    return steps if weighting == "linear" else steps**2


def chance_disagreement(first: Array, second: Array, distance: Array | None = None) -> Array:
    """The disagreement per item of two raters who keep their own totals but ignore the items."""
    pairings = first.sum(-1) * second.sum(-1)
    if distance is None:
        return ratio(pairings - (first * second).sum(-1), pairings)
    return ratio(((first @ distance) * second).sum(-1), pairings)


def cohen_kappa(disagreed: Array, first: Array, second: Array, distance: Array | None = None) -> Array:
    """Cohen 1960; with `distance`, weighted kappa (Cohen 1968), and `disagreed` is the summed distance."""
    return 1 - ratio(ratio(disagreed, first.sum(-1)), chance_disagreement(first, second, distance))


def kappa_of_table(table: Array) -> Array:
    return cohen_kappa(table.sum() - np.trace(table), table.sum(1), table.sum(0))


def kappa_standard_error(table: Array) -> float:
    """Fleiss, Cohen and Everitt 1969. It takes items as independent, which one patient's notes are not."""
    shares = table / table.sum()
    rows, columns = shares.sum(1), shares.sum(0)
    kappa, chance = float(kappa_of_table(table)), rows @ columns
    influence = np.eye(len(table)) - (1 - kappa) * np.add.outer(columns, rows)
    variance = (shares * influence**2).sum() - (shares * influence).sum() ** 2
    return float(np.sqrt(max(variance, 0) / table.sum()) / (1 - chance))


def gwet_ac1(disagreed: Array, first: Array, second: Array) -> Array:
    """Gwet 2008, over all declared answers."""
    shares = ratio(first + second, 2 * first.sum(-1, keepdims=True))
    chance = ratio((shares * (1 - shares)).sum(-1), first.shape[-1] - 1)
    return 1 - ratio(ratio(disagreed, first.sum(-1)), 1 - chance)


def pabak(disagreed: Array, first: Array) -> Array:
    """Prevalence- and bias-adjusted kappa (Byrt, Bishop and Carlin 1993), over all declared answers."""
    return 1 - ratio(ratio(disagreed, first.sum(-1)), 1 - 1 / first.shape[-1])


def prevalence(table: Array) -> Array:
    """Each answer's share of both raters' ratings."""
    return ratio(table.sum(0) + table.sum(1), 2 * table.sum())


def specific_agreement(table: Array) -> Array:
    """For each answer, how often its use was matched (Cicchetti and Feinstein 1990)."""
    return f1(np.diagonal(table), table.sum(0), table.sum(1))


def fleiss_kappa(disagreed: Array, totals: Array) -> Array:
    """Fleiss 1971. `disagreed` is the off-diagonal sum of the coincidences of equally rated items."""
    return cohen_kappa(disagreed, totals, totals)


def krippendorff_alpha(disagreed: Array, totals: Array) -> Array:
    """Nominal alpha (Krippendorff 2011). `disagreed` is the off-diagonal sum of the coincidences."""
    values = totals.sum(-1)
    return 1 - ratio(disagreed * (values - 1), values**2 - (totals**2).sum(-1))


def alpha_of_table(coincidences: Array) -> Array:
    return krippendorff_alpha(coincidences.sum() - np.trace(coincidences), coincidences.sum(0))


def ordinal_alpha(coincidences: Array) -> Array:
    """Alpha with the ordinal metric: the squared difference of two levels' middle ranks."""
    totals = coincidences.sum(-1)
    ranks = totals.cumsum(-1) - totals / 2
    distance = (ranks[..., :, None] - ranks[..., None, :]) ** 2
    chance = (totals[..., :, None] * totals[..., None, :] * distance).sum((-1, -2))
    return 1 - ratio((coincidences * distance).sum((-1, -2)) * (totals.sum(-1) - 1), chance)


def pooled_kappa(observed_disagreement: Array, chance: Array) -> Array:
    """(mean po - mean pe) / (1 - mean pe), over the labels on the first axis (de Vries et al. 2008)."""
    return 1 - ratio(np.nansum(observed_disagreement, 0), np.nansum(chance, 0))
