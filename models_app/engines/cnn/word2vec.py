"""Word vectors from gensim: the network's starting point, and neighbours to propose for a lexicon."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from annotation.errors import UserError
from annotation.text.tokens import words_of
from models_app.engines.protocol import Progress, silent

# gensim ignores whatever follows a text's first 10,000 words.
LONGEST_PIECE = 10_000
# Passes are chosen so that about this many words are read in all.
WORDS_TO_READ = 6_000_000
FEWEST_PASSES, MOST_PASSES = 2, 30


def learn_vectors(
    texts: Sequence[Sequence[str]],
    *,
    progress: Progress,
    fewest: int,
    variant: str = "cbow-negative",
    size: int = 100,
    window: int = 5,
    seed: int = 0,
) -> Any:
    """gensim's KeyedVectors, for the words that occur at least `fewest` times."""
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    pieces = [text[at : at + LONGEST_PIECE] for text in texts for at in range(0, len(text), LONGEST_PIECE)]
    passes = min(max(WORDS_TO_READ // max(sum(map(len, pieces)), 1), FEWEST_PASSES), MOST_PASSES)
    done = iter(range(1, passes + 1))
    reporter = CallbackAny2Vec()
    reporter.on_epoch_end = lambda model: progress(next(done) / passes, "Learning word vectors")
    architecture, output = variant.split("-")
    model = Word2Vec(
        vector_size=size,
        window=window,
        min_count=fewest,
        sg=int(architecture == "skipgram"),
        hs=int(output == "hierarchical"),
        negative=5 if output == "negative" else 0,
        seed=seed,
        # With more threads, the result would depend on their timing.
        workers=1,
    )
    model.build_vocab(pieces)
    if len(model.wv) > 1:
        model.train(pieces, total_examples=len(pieces), epochs=passes, callbacks=[reporter])
    return model.wv


@dataclass(frozen=True)
class Neighbour:
    phrase: str
    similarity: float
    count: int
    # The given phrase that it is nearest to.
    like: str


class Neighbours:
    """Words and frequent word pairs that are used alike in a project's notes."""

    def __init__(self, phrases: list[str], counts: list[int], vectors: NDArray[np.float32]) -> None:
        self._phrases, self._counts, self._vectors = phrases, counts, vectors
        self._rows = {phrase: row for row, phrase in enumerate(phrases)}

    @classmethod
    def learn(cls, texts: Sequence[str], progress: Progress = silent) -> Self:
        from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

        spellings: dict[str, str] = {}
        split = [
            [spellings.setdefault(word, word) for word in words_of(text) if not word.isdigit()]
            for text in texts
        ]
        pairs = Phrases(split, delimiter=" ", connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
        learned = learn_vectors([pairs[words] for words in split], fewest=3, progress=progress)
        if len(learned) < 2:
            raise UserError(
                "There is too little text to learn which words are used alike. Import more notes."
            )
        # Vectors from a small corpus all point much the same way, so their mean is subtracted.
        vectors = learned.vectors - learned.vectors.mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        phrases = list(learned.index_to_key)
        return cls(phrases, [int(learned.get_vecattr(phrase, "count")) for phrase in phrases], vectors)

    def of(self, phrases: Sequence[str], count: int = 20) -> list[Neighbour]:
        """The nearest to any of `phrases`, which are themselves left out."""
        known = {phrase: rows for phrase in phrases if (rows := self._rows_of(phrase))}
        if not known:
            return []
        queries = np.array([self._vectors[rows].mean(axis=0) for rows in known.values()])
        queries /= np.maximum(np.linalg.norm(queries, axis=1, keepdims=True), 1e-9)
        similarities = self._vectors @ queries.T
        best, likes = similarities.max(axis=1), list(known)
        given = {row for rows in known.values() for row in rows}
        nearest = [row for row in np.argsort(-best)[: count + len(given)] if row not in given][:count]
        return [
            Neighbour(
                self._phrases[row], float(best[row]), self._counts[row], likes[similarities[row].argmax()]
            )
            for row in nearest
        ]

    def _rows_of(self, phrase: str) -> list[int]:
        words = words_of(phrase)
        if " ".join(words) in self._rows:
            return [self._rows[" ".join(words)]]
        return [self._rows[word] for word in words if word in self._rows]
