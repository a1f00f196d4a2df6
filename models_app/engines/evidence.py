"""From a learned model's many small contributions to the few passages that a reader should see."""

from collections.abc import Iterable

from models_app.engines.protocol import Evidence, Probabilities, Target

MOST_PASSAGES = 12
# Contributions below this share of the largest would only join neighbouring passages into one.
FAINTEST = 0.05
LONGEST_WORD = 30


def explained_columns(probabilities: Probabilities, target: Target) -> list[int]:
    """The predicted answer, or every answer where several can hold."""
    return list(range(len(target.answers))) if target.several else [int(probabilities.argmax())]


def passages(text: str, answer: str, contributions: Iterable[tuple[int, int, float]]) -> list[Evidence]:
    """Widen (start, end, weight) to whole words, add up those that overlap, and keep the strongest."""
    totals: dict[tuple[int, int], float] = {}
    for start, end, weight in contributions:
        if start >= end:
            continue
        words = _whole_words(text, start, end)
        totals[words] = totals.get(words, 0.0) + weight
    floor = FAINTEST * max(map(abs, totals.values()), default=0.0)
    merged: list[Evidence] = []
    for (start, end), weight in sorted(item for item in totals.items() if abs(item[1]) > floor):
        if merged and start < merged[-1].end:
            last = merged.pop()
            start, end, weight = last.start, max(last.end, end), last.weight + weight
        merged.append(Evidence(start, end, answer, weight))
    return sorted(merged, key=lambda passage: -abs(passage.weight))[:MOST_PASSAGES]


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    earliest, latest = max(start - LONGEST_WORD, 0), min(end + LONGEST_WORD, len(text))
    while start > earliest and text[start - 1].isalnum():
        start -= 1
    while end < latest and text[end].isalnum():
        end += 1
    return start, end
