"""Prevalence in the population that a stratified sample was drawn from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotation.statistics.arrays import Array, numbered, per_patient, ratio
from annotation.statistics.bootstrap import Bootstrap, patient_strata
from annotation.statistics.estimates import Estimate
from annotation.statistics.intervals import caution_for, weighted_estimate


class Sampled(NamedTuple):
    patient: str
    stratum: str
    # The chance that this item had of being drawn, the choice of one note per patient included.
    probability: float
    # Whether it has each label. An unreviewed label is left out.
    has: Mapping[str, bool]


def weighted_prevalence(
    sample: Sequence[Sampled], labels: Sequence[str], bootstrap: Bootstrap
) -> dict[str, Estimate]:
    """Each label's share, weighting by inverse probability (Hájek), with patients resampled within strata.

    `sample` is everything drawn. Within its stratum, a reviewed item also stands for the unreviewed ones.
    """
    stratum = numbered([item.stratum for item in sample])
    patient = numbered([item.patient for item in sample])
    home = patient_strata(patient, stratum)
    patients = len(home)
    weight = np.array([1 / item.probability for item in sample])
    found: dict[str, Estimate] = {}
    counts: dict[str, Array] = {}
    for label in labels:
        reviewed = np.array([label in item.has for item in sample])
        has = np.array([item.has.get(label, False) for item in sample])
        reached = np.bincount(stratum, weight * reviewed)
        if not reached.all():
            names = sorted({item.stratum for item in sample})
            missing = names[int(reached.argmin())]
            where = f" in the stratum “{missing}”" if missing and reached.any() else ""
            found[label] = Estimate(None, reason=f"No sampled item{where} was reviewed for this.")
            continue
        weights = weight * reviewed * (np.bincount(stratum, weight) / reached)[stratum]
        counts[label] = np.vstack([per_patient(patient, patients, each) for each in (weights * has, weights)])
    resampled = bootstrap.sums(list(counts.values()), home)
    for (label, (cases, weights)), sums in zip(counts.items(), resampled, strict=True):
        caution = caution_for(int((cases > 0).sum()), "this")
        found[label] = weighted_estimate(ratio(sums[:, 0], sums[:, 1]), weights, "", caution=caution)
    return {label: found[label] for label in labels}
