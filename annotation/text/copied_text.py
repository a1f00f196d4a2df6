"""Text that was copied forward from a patient's earlier notes."""

import re
from collections.abc import Iterable

from annotation.text.markup import Range

# A run of words this long seldom recurs by chance.
RUN = 8
_WORD = re.compile(r"[^\W_]+")


def copied_ranges(text: str, earlier: Iterable[str]) -> list[Range]:
    """The stretches whose words stand in the same order in an earlier text, whatever their layout."""
    known = {run for other in earlier for run in _runs(_WORD.findall(other))}
    if not known:
        return []
    words = list(_WORD.finditer(text))
    ranges: list[Range] = []
    for place, run in enumerate(_runs([word[0] for word in words])):
        if run in known:
            start = words[place].start()
            if ranges and start <= ranges[-1][1]:
                start = ranges.pop()[0]
            ranges.append((start, words[place + RUN - 1].end()))
    return ranges


def _runs(words: list[str]) -> Iterable[tuple[str, ...]]:
    folded = [word.casefold() for word in words]
    return zip(*(folded[skip:] for skip in range(RUN)), strict=False)
