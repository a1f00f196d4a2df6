"""Many fits on subsets of the same texts, which are counted only once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models_app.engines.examples import training_truth
from models_app.engines.learned import probabilities_of
from models_app.engines.protocol import Probabilities, Progress, Settings, Training
from models_app.engines.tfidf.analyzers import analyzers_of
from models_app.engines.tfidf.counts import Counts
from models_app.engines.tfidf.linear import fit_linear
from models_app.engines.tfidf.settings import check

# A search over n-gram sizes would otherwise keep a matrix for each.
MOST_KEPT_COUNTS = 6


class Refitter:
    """Gives the same result as `fit` on the training rows and then `predict` on the scored rows.

    Only raw counts are shared. The vocabulary and every weight come from the training rows alone.
    """

    def __init__(self, training: Training) -> None:
        self._training, self._truth = training, training_truth(training)
        self._counts: dict[tuple[object, ...], Any] = {}

    def probabilities(
        self, learn: Sequence[int], score: Sequence[int], settings: Settings, seed: int, progress: Progress
    ) -> Probabilities:
        settings, target = check(settings), self._training.target
        logits = []
        for analyzer in analyzers_of(settings):
            key = (analyzer.name, analyzer.sizes, settings["preprocessing"])
            counts = self._counts.pop(key, None)
            if counts is None:
                texts = [example.text for example in self._training.examples]
                counts = Counts(analyzer, texts, lambda share, step: progress(0, step)).matrix
            self._counts[key] = counts
            if len(self._counts) > MOST_KEPT_COUNTS:
                del self._counts[next(iter(self._counts))]
            linear = fit_linear(
                counts[list(learn)],
                self._truth[list(learn)],
                settings,
                several=target.several,
                seed=seed,
                progress=lambda share, step: progress(0.5, step),
            )
            logits.append(linear.logits(counts[list(score)]))
        return probabilities_of(np.mean(logits, axis=0), target)
