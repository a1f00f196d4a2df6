"""The patient bootstrap, as a weight for each item in each resample."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

# Resamples are made in blocks of about this many numbers, so that memory stays flat.
BLOCK = 1_000_000


def numbered(keys: Sequence[Hashable]) -> NDArray[np.intp]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


def resamples(
    patients: Sequence[Hashable], strata: Sequence[Hashable] | None, draws: int, seed: int
) -> Iterator[NDArray[np.float64]]:
    """Blocks of rows that say how often each item is drawn. A patient's items are drawn together.

    Patients are drawn within the stratum of their first item. Those alone in a stratum are drawn from
    one pool, as each would otherwise be in every resample and add nothing to the interval.
    """
    patient_of = numbered(patients)
    first_items = np.unique(patient_of, return_index=True)[1]
    stratum_of = np.zeros(len(first_items), np.intp) if strata is None else numbered(strata)[first_items]
    stratum_of[np.bincount(stratum_of)[stratum_of] == 1] = -1
    members = [np.flatnonzero(stratum_of == stratum) for stratum in np.unique(stratum_of)]
    random = np.random.default_rng(seed)
    at_once = max(BLOCK // len(patient_of), 1)
    for start in range(0, draws, at_once):
        times = np.empty((min(at_once, draws - start), len(first_items)))
        for group in members:
            times[:, group] = random.multinomial(len(group), np.full(len(group), 1 / len(group)), len(times))
        yield times[:, patient_of]
