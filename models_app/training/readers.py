"""A trained version as something that reads notes: one engine, sentences rolled up, or a combination."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from annotation.text.markup import Range
from annotation.text.matching import Matcher
from annotation.text.scheme import Scheme
from annotation.text.sentences import split_sentences
from models_app.engines.protocol import Evidence, Predictor, Probabilities, Target
from models_app.engines.rules.engine import RulePredictor
from models_app.evaluation.decisions import absent_answer, combine, decide, roll_up
from models_app.recipe import Recipe

BETWEEN_ANSWERS = "; "


class KeySentences:
    """The sentences that hold a key term, or all of them if there are no key terms."""

    def __init__(self, key_terms: Sequence[str]) -> None:
        self._matcher = Matcher.for_phrases(tuple(key_terms)) if key_terms else None

    def find(self, text: str) -> list[Range]:
        if self._matcher is None:
            return split_sentences(text)
        hits = self._matcher.find(text)
        sentences = split_sentences(text) if hits else []
        starts = [start for start, _ in sentences]
        return [sentences[i] for i in sorted({bisect_right(starts, hit.start) - 1 for hit in hits})]


def moved(evidence: Sequence[Evidence], by: int) -> list[Evidence]:
    """From offsets in a sentence to offsets in its note."""
    return [replace(each, start=each.start + by, end=each.end + by) for each in evidence]


class Reader(ABC):
    target: Target
    thresholds: dict[str, float] | None = None

    @abstractmethod
    def predict(self, texts: Sequence[str], *, sentences: bool = False) -> Probabilities:
        """A row for each text. They are notes, unless `sentences`."""

    @abstractmethod
    def explain(self, text: str, *, sentences: bool = False) -> list[Evidence]: ...

    def decide(self, probabilities: Probabilities) -> NDArray[np.bool_]:
        return decide(probabilities, self.target, self.thresholds)

    def answers(self, probabilities: Probabilities) -> list[list[str]]:
        rows = self.decide(probabilities).tolist()
        return [
            [answer for answer, holds in zip(self.target.answers, row, strict=True) if holds] for row in rows
        ]

    def labels(self, probabilities: Probabilities) -> list[str]:
        return [BETWEEN_ANSWERS.join(answers) for answers in self.answers(probabilities)]


class NoteReader(Reader):
    def __init__(self, predictor: Predictor) -> None:
        self.predictor, self.target = predictor, predictor.target

    def predict(self, texts: Sequence[str], *, sentences: bool = False) -> Probabilities:
        return self.predictor.predict(texts) if texts else np.zeros((0, len(self.target.answers)))

    def explain(self, text: str, *, sentences: bool = False) -> list[Evidence]:
        return self.predictor.explain(text)


class SentenceReader(NoteReader):
    """A note has an answer if any of its key sentences has."""

    def __init__(self, predictor: Predictor, key_terms: Sequence[str]) -> None:
        super().__init__(predictor)
        self._key_sentences = KeySentences(key_terms)
        absent = absent_answer(self.target)
        # What a note without a key sentence gets. None if no answer stands for absence.
        self._absent: list[float] | None = None
        if self.target.several:
            self._absent = [0.0] * len(self.target.answers)
        elif absent is not None:
            self._absent = [float(answer == absent) for answer in self.target.answers]

    def ranges(self, text: str) -> list[Range]:
        found = self._key_sentences.find(text)
        return found if found or self._absent else split_sentences(text) or [(0, len(text))]

    def predict(self, texts: Sequence[str], *, sentences: bool = False) -> Probabilities:
        if sentences:
            return super().predict(texts)
        pieces = [
            (row, text[start:end]) for row, text in enumerate(texts) for start, end in self.ranges(text)
        ]
        result = np.zeros((len(texts), len(self.target.answers))) + (self._absent or 0)
        if pieces:
            each = super().predict([sentence for _, sentence in pieces])
            rows, rolled = roll_up(each, [row for row, _ in pieces], self.target)
            result[list(rows)] = rolled
        return result

    def explain(self, text: str, *, sentences: bool = False) -> list[Evidence]:
        ranges = [(0, len(text))] if sentences else self.ranges(text)
        if not ranges:
            return []
        each = super().predict([text[start:end] for start, end in ranges])
        decided = self.decide(self.predict([text], sentences=sentences))[0]
        deciding = [ranges[row] for row in set(each.argmax(axis=0)[decided].tolist())]
        if self._absent and not self.target.several:
            # The sentence that is furthest from absence decides the note either way.
            deciding = [ranges[int(each[:, self._absent.index(1.0)].argmin())]]
        return [
            found
            for start, end in sorted(deciding)
            for found in moved(self.predictor.explain(text[start:end]), start)
        ]


class CombinedReader(Reader):
    def __init__(self, parts: Sequence[Reader], join: Literal["and", "or", "mean"]) -> None:
        self._parts, self._join, self.target = parts, join, parts[0].target

    def predict(self, texts: Sequence[str], *, sentences: bool = False) -> Probabilities:
        each = [part.predict(texts, sentences=sentences) for part in self._parts]
        return combine(each, self.target, self._join) if texts else each[0]

    def explain(self, text: str, *, sentences: bool = False) -> list[Evidence]:
        """Each part's weights are put on one scale, so that no engine drowns the others."""
        evidence: list[Evidence] = []
        for part in self._parts:
            own = part.explain(text, sentences=sentences)
            scale = max((abs(found.weight) for found in own), default=0) or 1
            evidence.extend(replace(found, weight=found.weight / scale) for found in own)
        return evidence


def reader_for(recipe: Recipe, predictor: Predictor) -> NoteReader:
    if recipe.unit == "sentence" and not recipe.engine.finds_sentences:
        return SentenceReader(predictor, recipe.key_terms)
    return NoteReader(predictor)


def rules_in(reader: Reader) -> RulePredictor | None:
    """Rules alone can mark spans."""
    predictor = reader.predictor if isinstance(reader, NoteReader) else None
    return predictor if isinstance(predictor, RulePredictor) else None


def patient_rule(scheme: Scheme, target: Target) -> Literal["any", "all"]:
    label = scheme.label(target.id)
    return label.patient_rule if label else "any"
