"""Three ways to read a text as n-grams.

Each rewrites the text so that an n-gram is a plain substring of it. Training counts all n-grams by
their hashes; applying looks for the few that were kept, in one pass.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from annotation.text.markup import Range
from annotation.text.tokens import fold, words_of
from models_app.engines.protocol import Settings
from models_app.engines.words import Memo, Splitter

Hashes = NDArray[np.uint64]
# From a range of the rewritten text to a range of the text.
Locator = Callable[[int, int], Range]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ASCII_SEPARATORS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_SEPARATORS = re.compile(r"[\W_]+")
_WORD = re.compile(r"\S+")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Analyzer(ABC):
    name: str

    def __init__(self, shortest: int, longest: int) -> None:
        self.sizes = range(min(shortest, longest), longest + 1)

    @abstractmethod
    def rewritten(self, text: str) -> str: ...

    @abstractmethod
    def locator(self, text: str) -> Locator: ...

    def hashes(self, rewritten: str) -> Hashes:
        """The hash of every n-gram, ordered by size and then by position."""
        symbols = self._symbols(rewritten)
        by_size = [symbols]
        for size in range(1, self.sizes[-1]):
            by_size.append(by_size[-1][:-1] * _MULTIPLIER + symbols[size:])
        return np.concatenate(by_size[self.sizes[0] - 1 :])

    def ngrams_at(self, rewritten: str, places: Iterable[int]) -> Iterator[str]:
        """The n-grams at these places in `hashes`."""
        return (rewritten[start:end] for start, end in self._slices(len(rewritten), places))

    def _slices(self, symbols: int, places: Iterable[int]) -> Iterator[Range]:
        for place in places:
            size = self.sizes[0]
            while place > symbols - size:
                place -= symbols - size + 1
                size += 1
            yield place, place + size

    def _symbols(self, rewritten: str) -> Hashes:
        return np.frombuffer(rewritten.encode("utf-32-le"), "<u4").astype(np.uint64)


class Characters(Analyzer):
    name = "characters"

    def rewritten(self, text: str) -> str:
        return f" {' '.join(words_of(text))} "

    def locator(self, text: str) -> Locator:
        # A space stands for no character: a start moves on to the next word, and an end back to the last.
        starts, ends = [], [0, 0]
        for word in _WORD.finditer(fold(text)):
            starts += [word.start(), *range(*word.span())]
            ends += [*range(word.start() + 1, word.end() + 1), word.end()]
        starts += [len(text)] * 2
        return lambda start, end: (starts[start], ends[min(end, len(ends) - 1)])


class Joined(Analyzer):
    """Drops spaces, which scanning and typing often misplace, and keeps case, which marks abbreviations."""

    name = "joined"

    def rewritten(self, text: str) -> str:
        joined = text.encode(errors="ignore").translate(None, _ASCII_SEPARATORS).decode()
        return joined if joined.isascii() else _SEPARATORS.sub("", joined)

    def locator(self, text: str) -> Locator:
        offsets = [found.start() for found in _LETTER_OR_DIGIT.finditer(text)]
        return lambda start, end: (offsets[start], offsets[end - 1] + 1)


class Words(Analyzer):
    name = "words"

    def __init__(self, longest: int, preprocessing: str) -> None:
        super().__init__(1, longest)
        self._splitter = splitter = Splitter(preprocessing)
        self._chunks = Memo(lambda chunk: "".join(f"{word} " for word in splitter.chunk_words(chunk)))
        self._digests = Memo(lambda word: blake2b(word.encode(), digest_size=8).digest())

    def rewritten(self, text: str) -> str:
        return " " + "".join(map(self._chunks.__getitem__, text.split()))

    def locator(self, text: str) -> Locator:
        ranges = list(self._splitter.ranges(text))
        spaces = accumulate((len(word) + 1 for word in self._splitter.words(text)), initial=0)
        word_after = {space: number for number, space in enumerate(spaces)}
        return lambda start, end: (ranges[word_after[start]][0], ranges[word_after[end - 1] - 1][1])

    def ngrams_at(self, rewritten: str, places: Iterable[int]) -> Iterator[str]:
        words = rewritten.split()
        return (f" {' '.join(words[start:end])} " for start, end in self._slices(len(words), places))

    def _symbols(self, rewritten: str) -> Hashes:
        return np.frombuffer(b"".join(map(self._digests.__getitem__, rewritten.split())), "<u8")


def analyzers_of(settings: Settings) -> list[Analyzer]:
    analyzers: list[Analyzer] = []
    if settings["word_ngrams"]:
        analyzers.append(Words(settings["word_ngrams"], settings["preprocessing"]))
    if settings["character_ngrams"]:
        analyzers.append(Characters(2, settings["character_ngrams"]))
    if settings["joined_ngrams"]:
        analyzers.append(Joined(2, settings["joined_ngrams"]))
    return analyzers
