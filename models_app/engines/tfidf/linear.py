"""Logistic regression on one analyzer's counts, folded into one weight for each n-gram and answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from models_app.engines.examples import Truth
from models_app.engines.protocol import Progress, Settings

Floats = NDArray[np.float64]

# The logit of an answer that no training item has.
UNSEEN_LOGIT = -20.0


@dataclass(frozen=True)
class Linear:
    columns: NDArray[np.intp]
    # A row for each of `columns`, and a column for each answer.
    weights: Floats
    bias: Floats
    # Empty where only presence counts.
    idf: Floats

    def logits(self, counts: Any) -> Floats:
        kept = counts[:, self.columns].astype(np.float64)
        values = normalize(kept @ sparse.diags(self.idf)) if len(self.idf) else kept.sign()
        return np.asarray(values @ self.weights + self.bias)


def fit_linear(
    counts: Any, truth: Truth, settings: Settings, *, several: bool, seed: int, progress: Progress
) -> Linear:
    """Fit on the given rows only. A column that is empty in them has no effect on the result."""
    items_with = np.bincount(counts.indices, minlength=counts.shape[1])
    columns = np.flatnonzero(items_with >= settings["fewest_items"])
    by_ratio = settings["weighting"] == "class-ratio"
    if by_ratio:
        idf = np.empty(0)
        values = counts[:, columns].tocsc()
        values.data[:] = 1
        # Stands in for each text's length normalisation, so that one C suits sentences and long reports.
        c = settings["c"] / np.sqrt(max(values.nnz / len(truth), 1))
    else:
        columns = columns[_highest(np.asarray(counts.sum(axis=0)).ravel()[columns], settings["features"])]
        idf = np.log((1 + len(truth)) / (1 + items_with[columns])) + 1
        values = normalize(counts[:, columns] @ sparse.diags(idf)) if len(columns) else counts[:, columns]
        c = settings["c"]

    sides, to_answers = _contrasts(truth, several, settings["contrasts"] == "pairs")
    by_answer = np.asarray(values.T @ truth.astype(np.float32), dtype=np.float64)
    weights = np.zeros((len(columns), truth.shape[1]))
    bias = np.where(to_answers.any(axis=0), 0, np.where(truth.all(axis=0), -UNSEEN_LOGIT, UNSEEN_LOGIT))
    for done, (side, shares) in enumerate(zip(sides, to_answers, strict=True)):
        progress(done / len(sides), "Fitting")
        inside = truth[:, side].any(axis=1)
        if not len(columns):
            bias += shares * np.log(inside.sum() / (~inside).sum())
            continue
        chosen, scale = np.arange(len(columns)), np.ones(len(columns))
        if by_ratio:
            chosen, scale = _select_by_class_ratio(
                by_answer[:, side].sum(axis=1), items_with[columns], inside, settings["features"]
            )
        classifier = LogisticRegression(
            C=c,
            l1_ratio=float(settings["penalty"] == "l1"),
            solver="liblinear",
            # liblinear penalises the intercept too; scaling it up makes that negligible.
            intercept_scaling=10,
            tol=1e-3,
            max_iter=1000,
            random_state=seed,
        ).fit((values[:, chosen] @ sparse.diags(scale)).tocsr(), inside)
        weights[chosen] += np.outer(classifier.coef_[0] * scale, shares)
        bias += classifier.intercept_[0] * shares
    # Length normalisation needs every n-gram, even one without weight.
    kept = weights.any(axis=1) | (not by_ratio)
    return Linear(columns[kept], weights[kept], bias, idf)


def _select_by_class_ratio(
    inside_with: Floats, items_with: Any, inside: Any, most: int
) -> tuple[NDArray[np.intp], Floats]:
    """The n-grams that an L1 fit would select first, and their log-count ratios (Wang and Manning, 2012)."""
    within, without = inside_with + 1, items_with - inside_with + 1
    ratio = np.abs(np.log(within / within.sum() * without.sum() / without))
    chosen = _highest(ratio * np.abs(inside_with - items_with * inside.mean()), most)
    return chosen, ratio[chosen]


def _highest(values: Any, most: int) -> NDArray[np.intp]:
    return np.arange(len(values)) if len(values) <= most else np.sort(np.argpartition(-values, most)[:most])


def _contrasts(truth: Truth, several: bool, pairs: bool) -> tuple[list[list[int]], Floats]:
    """Sets of answers to tell from the rest, and what each set's logit adds to each answer's."""
    varying = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0)).tolist()
    if several:
        return [[answer] for answer in varying], np.eye(truth.shape[1])[varying]
    sides = list(_sides(varying, pairs))
    # A contrast estimates the mean logit inside less the mean outside; least squares undoes that.
    design = np.array(
        [
            [1 / len(side) if answer in side else -1 / (len(varying) - len(side)) for answer in varying]
            for side in sides
        ]
    )
    to_answers = np.zeros((len(sides), truth.shape[1]))
    to_answers[:, varying] = np.linalg.pinv(design, rcond=1e-9).T
    return sides, to_answers


def _sides(answers: list[int], pairs: bool) -> Iterator[list[int]]:
    yield from ([answer] for answer in (answers[:1] if len(answers) == 2 else answers))
    # Pairs let neighbouring answers share evidence. Past five answers they cost more time than they gain.
    if pairs and len(answers) in (4, 5):
        yield from (
            list(pair) for pair in combinations(answers, 2) if len(answers) == 5 or answers[0] in pair
        )
