"""How often do 95% intervals hold the true value, when a patient's notes are alike?

Each patient has their own chance of the label, and their own difficulty, on which both annotators err
more. Some of their notes are copied forward, and get the same ratings again. The true values come from
two million simulated patients.
"""

import argparse
from typing import NamedTuple

import numpy as np

from annotation.agreement.coefficients import kappa_of_table, specific_agreement
from annotation.agreement.comparison import ComparedItem, LabelTally, Tallies
from annotation.agreement.labels import measure_pair, measure_team
from annotation.agreement.prevalence import Sampled, weighted_prevalence
from annotation.agreement.ratings import PRESENT, UNRATED, Ratings
from annotation.agreement.results import RatedTarget
from annotation.agreement.spans import MarkCounts
from annotation.statistics.arrays import Array
from annotation.statistics.bootstrap import Bootstrap
from annotation.statistics.estimates import Estimate

TARGET = 0.92
_COPIED = 0.5
_LABEL = RatedTarget("x", "x", "fine")


class Design(NamedTuple):
    name: str
    patients: int
    prevalence: float
    error: float
    # From a pool of this many annotators, two to a note.
    pool: int = 2


DESIGNS = (
    Design("common label", 100, 0.3, 0.08),
    Design("small study", 40, 0.4, 0.08),
    Design("high agreement", 150, 0.3, 0.02),
    Design("uncommon label", 300, 0.1, 0.03),
    Design("rotating pairs (alpha)", 100, 0.3, 0.08, pool=4),
    Design("few positives", 40, 0.04, 0.015),
)


def simulate(design: Design, patients: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Two annotators' codes for each note, and each note's patient."""
    patient = np.repeat(np.arange(patients), 1 + rng.poisson(4, patients))
    return rate(design, patient, rng), patient


def rate(design: Design, patient: Array, rng: np.random.Generator) -> Array:
    notes, patients = len(patient), patient[-1] + 1
    chance = rng.beta(design.prevalence, 1 - design.prevalence, patients)[patient]
    error = rng.beta(3 * design.error, 3 * (1 - design.error), patients)[patient]
    codes = (rng.random(notes) >= chance) ^ (rng.random((2, notes)) < error)
    copied = (rng.random(notes) < _COPIED) & (np.diff(patient, prepend=-1) == 0)
    return codes[:, np.maximum.accumulate(np.where(copied, 0, np.arange(notes)))].astype(np.int16)


def true_table(design: Design, rng: np.random.Generator) -> Array:
    parts = (simulate(design, 200_000, rng)[0] for _ in range(10))
    return np.reshape(sum(np.bincount(2 * first + second, minlength=4) for first, second in parts), (2, 2))


def holds(found: Estimate, truth: float) -> bool:
    """An interval that could not be given counts as a miss."""
    return found.ci is not None and found.ci[0] <= truth <= found.ci[1]


def agreement_coverage(design: Design, studies: int) -> tuple[float, float, float, float]:
    """The true kappa, our coverage, the textbook interval's, and the share of ours that are flagged."""
    rng = np.random.default_rng(1)
    truth = float(kappa_of_table(true_table(design, rng)))
    ours = textbook = flagged = 0
    for _ in range(studies):
        codes, patient = simulate(design, design.patients, rng)
        notes = np.arange(len(patient))
        label = measure_pair(
            Ratings([_LABEL], "ab", codes[None], notes, patient), "a", "b", Bootstrap()
        ).labels["x"]
        found = label.kappa
        if design.pool > 2:
            spread = np.full((design.pool, len(notes)), UNRATED, np.int16)
            spread[rng.random(spread.shape).argsort(0)[:2], notes] = codes
            ratings = Ratings([_LABEL], "abcdefgh"[: design.pool], spread[None], notes, patient)
            found = measure_team(ratings, Bootstrap()).labels["x"].alpha
        ours += holds(found, truth)
        flagged += bool(found.caution or found.reason)
        if label.kappa.value is not None:
            textbook += abs(label.kappa.value - truth) <= 1.96 * (label.textbook_standard_error or 0)
    return truth, ours / studies, textbook / studies, flagged / studies


def mean_and_span_coverage(studies: int) -> tuple[float, float]:
    """For the mean kappa of three labels, and span F1 over all three, where each positive is one span."""
    design, rng = DESIGNS[0], np.random.default_rng(3)
    table = true_table(design, rng)
    true_kappa, true_f1 = float(kappa_of_table(table)), float(specific_agreement(table)[PRESENT])
    targets = [RatedTarget(name, name, "fine") for name in "xyz"]
    means = spans = 0
    for _ in range(studies):
        first, patient = simulate(design, design.patients, rng)
        codes = np.stack([first, *(rate(design, patient, rng) for _ in targets[1:])])
        pair = measure_pair(
            Ratings(targets, "ab", codes, np.arange(len(patient)), patient), "a", "b", Bootstrap()
        )
        means += holds(pair.averages["fine labels"].mean, true_kappa)
        rows = [
            ComparedItem(note, each, ("a", "b"), 0, frozenset("xyz"))
            for note, each in enumerate(patient.tolist())
        ]
        counts = [
            LabelTally(note, label, a, b, a & b, a & b)
            for label, marked in enumerate(codes == PRESENT)
            for note, (a, b) in enumerate(marked.T.tolist())
            if a or b
        ]
        tallies = Tallies({name: name for name in "xyz"}, rows, counts)
        spans += holds(MarkCounts(tallies, "span").measure(Bootstrap()).exact.f1, true_f1)
    return means / studies, spans / studies


def prevalence_coverage(studies: int) -> tuple[float, float, float]:
    """The truth, our coverage and the raw share, for one note each of 75 patients from two strata."""
    rng = np.random.default_rng(2)
    sizes = 1 + rng.poisson(4, 5000)
    first = sizes.cumsum() - sizes
    enriched = np.arange(len(sizes)) < 1000
    # Patients with more notes have the label more often, so ignoring the choice of note would mislead.
    has = rng.random(sizes.sum()) < np.repeat(np.where(enriched, 0.7, 0.04 * sizes), sizes)
    covered, raw = 0, 0.0
    for _ in range(studies):
        sample = [
            Sampled(
                str(each),
                name,
                75 / len(pool) / sizes[each],
                {"x": has[first[each] + rng.integers(sizes[each])]},
            )
            for name, pool in (("term", np.flatnonzero(enriched)), ("rest", np.flatnonzero(~enriched)))
            for each in rng.choice(pool, 75, replace=False)
        ]
        covered += holds(weighted_prevalence(sample, ["x"], Bootstrap())["x"], has.mean())
        raw += sum(each.has["x"] for each in sample) / len(sample)
    return float(has.mean()), covered / studies, raw / studies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    studies = parser.parse_args().studies
    print(f"{studies:,} simulated studies a design, of about five notes a patient. Target: {TARGET:.0%}.")
    print(f"{'design':24}{'patients':>9}{'kappa':>7}{'Goldnote':>10}{'textbook':>10}{'flagged':>9}")
    for design in DESIGNS:
        truth, ours, textbook, flagged = agreement_coverage(design, studies)
        print(
            f"{design.name:24}{design.patients:9}{truth:7.2f}{ours:10.1%}{textbook:10.1%}{flagged:9.0%}",
            flush=True,
        )
    means, spans = mean_and_span_coverage(studies)
    print(f"Three common labels: mean kappa covered {means:.1%}, span F1 {spans:.1%}")
    truth, ours, raw = prevalence_coverage(studies)
    print(f"Weighted prevalence of {truth:.3f} (the samples' raw share is {raw:.3f}): covered {ours:.1%}")


if __name__ == "__main__":
    main()
