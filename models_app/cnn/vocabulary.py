"""From text to the numbers of its words."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from models_app.words import Memo, Splitter

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2

Ids = NDArray[np.int32]


def commonest(labelled: Sequence[Sequence[str]], others: Sequence[Sequence[str]], most: int) -> list[str]:
    """Words of the labelled texts first. One that occurs once stays unknown, and so teaches that case."""
    in_labelled = Counter(chain.from_iterable(labelled))
    in_all = in_labelled + Counter(chain.from_iterable(others))
    repeated = [word for word, count in in_all.items() if count > 1] or list(in_all)
    return sorted(repeated, key=lambda word: (-in_labelled[word], -in_all[word], word))[:most]


class Vocabulary:
    def __init__(self, words: Sequence[str], preprocessing: str, length: int) -> None:
        self.words = list(words)
        self.splitter = splitter = Splitter(preprocessing)
        self._length = length or None
        ids = {word: number for number, word in enumerate(words, FIRST_WORD)}
        # As bytes, so that one join makes a text's whole array.
        self._chunks = Memo(
            lambda chunk: np.array(
                [ids.get(word, UNKNOWN) for word in splitter.chunk_words(chunk)], np.int32
            ).tobytes()
        )

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def encode(self, text: str) -> Ids:
        return np.frombuffer(b"".join(map(self._chunks.__getitem__, text.split())), np.int32)[: self._length]


def padded(sequences: Sequence[Ids], length: int) -> Ids:
    """A row for each sequence, filled out to `length`."""
    rows = np.full((len(sequences), length), PADDING, np.int32)
    lengths = np.fromiter(map(len, sequences), np.intp, len(sequences))
    rows[np.arange(length) < lengths[:, None]] = np.concatenate(sequences)
    return rows
