"""From text to the numbers of its words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from models_app.engines.words import Memo, Splitter

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2

Ids = NDArray[np.int32]
ID_BYTES = 4


def commonest(labelled: Sequence[Sequence[str]], others: Sequence[Sequence[str]], most: int) -> list[str]:
    """Words of the labelled texts first. A word seen once is left out, so the unknown word gets trained."""
    in_labelled = Counter(chain.from_iterable(labelled))
    in_all = in_labelled + Counter(chain.from_iterable(others))
    repeated = [word for word, count in in_all.items() if count > 1] or list(in_all)
    return sorted(repeated, key=lambda word: (-in_labelled[word], -in_all[word], word))[:most]


class Vocabulary:
    def __init__(self, words: Sequence[str], preprocessing: str, length: int) -> None:
        self.words = list(words)
        self.splitter = splitter = Splitter(preprocessing)
        self._most_bytes = ID_BYTES * length or None
        ids = {word: number for number, word in enumerate(words, FIRST_WORD)}
        # As bytes, so that one join makes a text's whole array.
        self._chunks = Memo(
            lambda chunk: np.array(
                [ids.get(word, UNKNOWN) for word in splitter.chunk_words(chunk)], np.int32
            ).tobytes()
        )

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def encode(self, texts: Iterable[str]) -> "Sequences":
        look_up = self._chunks.__getitem__
        encoded = [b"".join(map(look_up, text.split()))[: self._most_bytes] for text in texts]
        return Sequences(
            np.frombuffer(b"".join(encoded), np.int32), np.fromiter(map(len, encoded), np.intp) // ID_BYTES
        )


class Sequences:
    """The word numbers of many texts, end to end in one array."""

    def __init__(self, ids: Ids, lengths: NDArray[np.intp]) -> None:
        self.lengths = lengths
        self._ids = np.append(ids, np.int32(PADDING))
        self._starts = np.cumsum(lengths) - lengths

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> Ids:
        return self._ids[self._starts[row] : self._starts[row] + self.lengths[row]]

    def spaced(self, gap: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """All the texts in one array with `gap` paddings around each, and where each starts."""
        shifts = gap * np.arange(1, len(self) + 1)
        ids = np.full(len(self._ids) + gap * (len(self) + 1), PADDING, np.intp)
        ids[np.arange(len(self._ids) - 1) + shifts.repeat(self.lengths)] = self._ids[:-1]
        return ids, self._starts + shifts

    def padded(self, rows: NDArray[np.intp], length: int) -> Ids:
        """These rows, each cut or padded to the given length."""
        positions = np.arange(length)
        inside = positions < self.lengths[rows, None]
        return self._ids[np.where(inside, self._starts[rows, None] + positions, -1)]
