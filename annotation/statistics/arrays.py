"""Counting and dividing with arrays. An undefined value is NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def ratio(top: Array | float, bottom: Array | float) -> Array:
    top, bottom = np.broadcast_arrays(np.asarray(top, float), np.asarray(bottom, float))
    quotient: Array = np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)
    return quotient


def numbered(keys: Sequence[Any]) -> Array:
    """Each key's rank, so that the order in which items arrive changes no resample."""
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([ranks[key] for key in keys], np.intp)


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
