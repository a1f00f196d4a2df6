"""The three ways in which the learned models cut text into words."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import Generic, TypeVar

from annotation.text.markup import Range

Value = TypeVar("Value")

# Cuts where letters meet digits and where a capital follows a lower-case prefix, so that "HbA1c",
# "x3" and words that a scanner ran together share their parts with other spellings.
_STANDARD = re.compile(r"[a-z]++(?=[A-Z])|[^\W\d_]+|(?<=\d)\.\d+|\d+|[+?<>%]")
_PATTERNS = {"standard": _STANDARD, "senders": re.compile(r"[^\W_]+"), "coquet": re.compile(r"[^\W\d_]+")}
_MOST_REMEMBERED = 50_000


class Memo(dict[str, Value], Generic[Value]):
    """A bounded cache of a function of short strings, which is read as fast as a dict."""

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> Value:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        value = self[key] = self._compute(key)
        return value


class Splitter:
    def __init__(self, preprocessing: str) -> None:
        self._pattern = _PATTERNS[preprocessing]
        self._normalise = _normaliser(preprocessing)
        self._chunks = Memo(self.chunk_words)

    def words(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._chunks.__getitem__, text.split())))

    def chunk_words(self, chunk: str) -> tuple[str, ...]:
        """The words of a run of characters without white space."""
        return tuple(filter(None, map(self._normalise, self._pattern.findall(chunk))))

    def ranges(self, text: str) -> Iterator[Range]:
        """Where each of `words(text)` stands."""
        return (found.span() for found in self._pattern.finditer(text) if self._normalise(found[0]))


@cache
def _normaliser(preprocessing: str) -> Callable[[str], str]:
    """A word's normal form, or nothing if it is dropped."""
    if preprocessing == "standard":
        return str.lower
    if preprocessing == "coquet":
        return lambda word: word.lower() if len(word) > 2 or word.lower() in ("no", "nm") else ""
    from gensim.parsing.porter import PorterStemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop_words = ENGLISH_STOP_WORDS - {"no", "not"}
    return lambda word: "" if word.lower() in stop_words else PorterStemmer().stem(word)
