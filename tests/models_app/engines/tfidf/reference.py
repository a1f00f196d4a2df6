"""The default TF-IDF model on scikit-learn's own vectorisers, with their full vocabulary."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from models_app.engines.examples import truth_of
from models_app.engines.learned import probabilities_of
from models_app.engines.protocol import Example, Probabilities, Target, silent
from models_app.engines.tfidf.analyzers import Analyzer, Words, analyzers_of
from models_app.engines.tfidf.engine import Part, TfidfModel
from models_app.engines.tfidf.linear import fit_linear
from models_app.engines.tfidf.settings import PRESETS


def vectoriser_for(analyzer: Analyzer, vocabulary: Sequence[str] | None = None) -> CountVectorizer:
    """It shares the engine's fast rewriting of the text, so that only the n-gram work differs."""
    split = (
        {"tokenizer": str.split, "token_pattern": None}
        if isinstance(analyzer, Words)
        else {"analyzer": "char"}
    )
    return CountVectorizer(
        preprocessor=analyzer.rewritten,
        ngram_range=(analyzer.sizes[0], analyzer.sizes[-1]),
        min_df=PRESETS["default"]["fewest_items"],
        vocabulary=vocabulary,
        binary=True,
        dtype=np.float32,
        **split,
    )


def kept_ngrams(part: Part) -> list[str]:
    """A trained part's n-grams, as scikit-learn spells them."""
    return [ngram.strip() if isinstance(part.analyzer, Words) else ngram for ngram in part.ngrams]


class Pipeline:
    def __init__(self, examples: Sequence[Example], target: Target, seed: int = 0) -> None:
        self._target = target
        self._vectorisers = [vectoriser_for(analyzer) for analyzer in analyzers_of(PRESETS["default"])]
        self._weights, self._bias = [], []
        truth = truth_of((example.answers for example in examples), target)
        for vectoriser in self._vectorisers:
            counts = vectoriser.fit_transform([example.text for example in examples])
            linear = fit_linear(counts, truth, PRESETS["default"], several=False, seed=seed, progress=silent)
            self._weights.append(np.zeros((counts.shape[1], len(target.answers))))
            self._weights[-1][linear.columns] = linear.weights
            self._bias.append(linear.bias)

    @property
    def features(self) -> int:
        return sum(map(len, self._weights))

    def take_weights_of(self, model: TfidfModel) -> None:
        """The solver's result depends a little on column order, so an exact comparison needs one fit."""
        self._bias = [part.bias for part in model.parts]
        for vectoriser, weights, part in zip(self._vectorisers, self._weights, model.parts, strict=True):
            weights[:] = 0
            weights[[vectoriser.vocabulary_[ngram] for ngram in kept_ngrams(part)]] = part.weights

    def predict(self, texts: Sequence[str]) -> Probabilities:
        parts = zip(self._vectorisers, self._weights, self._bias, strict=True)
        logits = [vectoriser.transform(texts) @ weights + bias for vectoriser, weights, bias in parts]
        return probabilities_of(np.mean(logits, axis=0), self._target)
