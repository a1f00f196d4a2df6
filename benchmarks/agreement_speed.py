"""The CPU time of kappa with 2,000 bootstrap draws for 20 labels, against scikit-learn in a loop.

Both sides start from the same coded ratings, and run on one thread. Every note has its own patient,
which is our slowest case. Our side also works out the team's alpha and Fleiss' kappa, AC1, PABAK and the
means, all with intervals.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.metrics import cohen_kappa_score
from threadpoolctl import threadpool_limits

from annotation.agreement.analysis import Analysis
from annotation.agreement.items import RatedItem
from annotation.agreement.labels import measure_level
from annotation.agreement.ratings import PRESENT, Ratings
from annotation.agreement.results import RatedTarget
from annotation.statistics.arrays import Array
from annotation.statistics.bootstrap import Bootstrap
from annotation.text.markup import Markup, Span
from annotation.text.scheme import Label, Scheme

NOTES, LABELS, DRAWS = 10_000, 20, 2000
NAMES = tuple(f"label {number}" for number in range(LABELS))


def simulated(notes: int) -> Ratings:
    rng = np.random.default_rng(1)
    absent = rng.random((LABELS, 1, notes)) > np.linspace(0.03, 0.4, LABELS)[:, None, None]
    codes = (absent ^ (rng.random((LABELS, 2, notes)) < 0.03)).astype(np.int16)
    return Ratings(
        [RatedTarget(name, name, "fine") for name in NAMES], "ab", codes, np.arange(notes), np.arange(notes)
    )


def as_items(ratings: Ratings) -> list[RatedItem]:
    def markup(codes: Array) -> Markup:
        spans = (
            Span(f"T{i}", NAMES[i], ((5 * i, 5 * i + 4),)) for i in np.flatnonzero(codes == PRESENT).tolist()
        )
        return Markup(tuple(spans), reviewed=NAMES)

    return [
        RatedItem(number, str(number), str(number), {"a": markup(codes[0]), "b": markup(codes[1])})
        for number, codes in enumerate(ratings.codes.T)
    ]


def loop(ratings: Ratings, draws: int) -> Array:
    rng = np.random.default_rng(1)
    picks = (rng.integers(0, NOTES, NOTES) for _ in range(draws))
    kappas = [
        [cohen_kappa_score(first[pick], second[pick]) for first, second in ratings.codes] for pick in picks
    ]
    return np.quantile(kappas, (0.025, 0.975), axis=0)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loop-draws", type=int, default=DRAWS, help="fewer are timed and scaled up")
    loop_draws = parser.parse_args().loop_draws
    small, large = simulated(NOTES), simulated(10 * NOTES)
    scheme, items = Scheme(tuple(Label(name, name) for name in NAMES)), as_items(small)
    works: list[Callable[[], object]] = [
        partial(measure_level, each, Bootstrap(DRAWS)) for each in (small, large)
    ]
    works.append(lambda: Analysis(scheme, items, Bootstrap(DRAWS)).lead)
    limits: list[Array] = []
    with threadpool_limits(1):
        ours, tenfold, from_markup = np.median([[seconds(work) for work in works] for _ in range(3)], axis=0)
        theirs = seconds(lambda: limits.append(loop(small, loop_draws))) * DRAWS / loop_draws
    found = [label.kappa for label in measure_level(small, Bootstrap(DRAWS)).pairs[0].labels.values()]
    points = np.abs(
        np.array([each.value for each in found]) - [cohen_kappa_score(*codes) for codes in small.codes]
    )
    ends = np.abs(np.array([each.ci for each in found]).T - limits[0])
    print(f"scikit-learn in a loop{'' if loop_draws == DRAWS else ' (scaled up)'}: {theirs:.1f} s")
    print(f"Goldnote: {ours:.3f} s, {theirs / ours:.0f} times faster (target: 100)")
    print(
        f"Goldnote, rolling up the spans first: {from_markup:.3f} s, {theirs / from_markup:.0f} times faster"
    )
    print(
        f"Goldnote, ten times the notes: {tenfold:.2f} s, {tenfold / ours:.1f} times as long (target: "
        "12 at most)"
    )
    print(f"Largest difference from scikit-learn: {points.max():.1e} in kappa, {ends.max():.4f} in a limit")


if __name__ == "__main__":
    main()
