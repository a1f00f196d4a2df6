"""95% intervals that respect patients.

Every statistic here is a function of sums over patients. So a bootstrap draw need not touch the items:
it is one row of a matrix product, of how often each patient was drawn with each patient's counts.
"""

from collections.abc import Sequence
from functools import cache
from math import isnan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from annotation.agreement.coefficients import Array
from annotation.agreement.results import Estimate

# Below this many patients with the rarer answers, intervals cover well under 95%.
FEW_PATIENTS = 20
# Patients are drawn block by block: a byte then picks one, and the work stays in the processor's cache.
_BLOCK = 256

NO_DISAGREEMENT = "There was no disagreement to resample, so the lower limit is an exact binomial bound."


class Bootstrap(NamedTuple):
    draws: int = 2000
    seed: int = 1

    def sums(self, counts: Sequence[Array], strata: Array | None = None) -> list[Array]:
        """Sum each (quantity, patient) array over patients, with the same draws for all.

        Each result is (1 + draws, quantity), and its first row is the sample as it is.
        """
        if not counts:
            return []
        stacked = np.concatenate(counts, dtype=np.float32)
        sums = np.zeros((1 + self.draws, len(stacked)))
        sums[0] = np.concatenate([part.sum(1, dtype=float) for part in counts])
        used = np.flatnonzero(sums[0])
        rng = np.random.default_rng(self.seed)
        groups = [stacked] if strata is None else [stacked[:, strata == each] for each in np.unique(strata)]
        if self.draws and len(used):
            sums[1:, used] = sum(self._draw(group, used, rng) for group in groups)
        return np.split(sums, np.cumsum([len(part) for part in counts])[:-1], axis=1)

    def _draw(self, counts: Array, used: Array, rng: np.random.Generator) -> Array:
        patients = counts.shape[1]
        starts = np.arange(0, patients, _BLOCK)
        sizes = np.minimum(patients - starts, _BLOCK)
        # Sharing the picks among blocks, then within each, is exactly a draw with replacement.
        shares = rng.multinomial(patients, sizes / patients, self.draws)
        sums = np.zeros((self.draws, len(used)))
        for start, size, picks in zip(starts, sizes.tolist(), shares.T, strict=True):
            cells = np.repeat(np.arange(self.draws) * size, picks)
            cells += rng.integers(0, size - 1, len(cells), np.uint8, endpoint=True)
            times = np.bincount(cells, minlength=self.draws * size).astype(np.float32)
            sums += times.reshape(self.draws, size) @ counts[used, start : start + size].T
        return sums


def renumbered(patient: Array) -> tuple[Array, int]:
    """The patients numbered without gaps, and how many there are."""
    present = np.bincount(patient) > 0
    return (present.cumsum() - 1)[patient], int(present.sum())


def per_patient(patient: Array, patients: int, amounts: Array | None = None) -> Array:
    return np.bincount(patient, amounts, patients)[None]


def per_kind_and_patient(
    kind: Array, kinds: int, patient: Array, patients: int, amounts: Array | None = None
) -> Array:
    cells = kind.astype(np.intp) * patients + patient
    return np.bincount(cells, amounts, kinds * patients).reshape(kinds, patients)


def point(value: Array | float, undefined: str) -> Estimate:
    return Estimate(None, reason=undefined) if isnan(value) else Estimate(float(value))


def estimate(
    values: Array, patients: int, undefined: str, *, caution: str = "", chance: float = 1.0
) -> Estimate:
    """The first value, with an interval from the rest. `chance` is the disagreement that would score 0."""
    value, draws = float(values[0]), values[1:]
    if isnan(value) or not len(draws):
        return point(value, undefined)
    if patients < 2:
        return Estimate(value, reason="An interval needs more than one patient.")
    if value == 1:
        lowest = max(1 - never_seen_bound(patients) / float(chance), -1.0 if chance < 1 else 0.0)
        return Estimate(value, (lowest, 1.0), caution=f"{NO_DISAGREEMENT} {caution}".strip())
    draws = draws[~np.isnan(draws)]
    low, high = np.quantile(draws, (_tail(patients), 1 - _tail(patients))) if len(draws) else (value, value)
    if high - low < 1e-6:
        return Estimate(
            value, reason="Every resample gives this same value, so no interval can be estimated."
        )
    return Estimate(value, (min(float(low), value), max(float(high), value)), caution=caution)


def never_seen_bound(patients: float) -> float:
    """The highest rate that is compatible with no case at all (Clopper and Pearson 1934)."""
    return float(1 - 0.025 ** (1 / patients))


def caution_for(patients: int, what: str) -> str:
    if patients >= FEW_PATIENTS:
        return ""
    who = "1 patient has" if patients == 1 else f"{patients} patients have"
    return f"Only {who} {what}, so the interval is probably too narrow."


@cache
def _tail(patients: int) -> float:
    """Plain percentiles are too narrow in small samples; these are the expanded ones (Hesterberg 2015)."""
    return float(ndtr(sqrt(patients / (patients - 1)) * stdtrit(patients - 1, 0.025)))
