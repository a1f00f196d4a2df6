"""Prevalence in the population that a stratified sample was drawn from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotation.agreement.coefficients import ratio
from annotation.agreement.intervals import Bootstrap, caution_for, estimate, never_seen_bound, per_patient
from annotation.agreement.ratings import numbered
from annotation.agreement.results import Estimate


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
    patients = int(patient.max()) + 1
    # A patient with notes in several strata is resampled whole, with the first of them.
    home = np.full(patients, stratum.max())
    np.minimum.at(home, patient, stratum)
    weight = np.array([1 / item.probability for item in sample])
    found: dict[str, Estimate] = {}
    measured, counts = [], []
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
        measured.append(label)
        counts.append(
            np.concatenate([per_patient(patient, patients, each) for each in (weights * has, weights)])
        )
    for label, (cases, weights), sums in zip(measured, counts, bootstrap.sums(counts, home), strict=True):
        shares = ratio(sums[:, 0], sums[:, 1])
        if shares[0] in (0, 1):
            # Kish's effective sample size stands in for the number of patients.
            bound = never_seen_bound(weights.sum() ** 2 / (weights**2).sum())
            found[label] = Estimate(float(shares[0]), (1 - bound, 1.0) if shares[0] else (0.0, bound))
        else:
            caution = caution_for(int((cases > 0).sum()), "this")
            found[label] = estimate(shares, int((weights > 0).sum()), "", caution=caution)
    return {label: found[label] for label in labels}
