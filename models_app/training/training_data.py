"""From a gold set to examples. What a model may learn from is decided here, and nowhere else."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, QuerySet
from msgspec import structs

from annotation.models import GoldItem, GoldSet, Note, Project, Split
from annotation.text.markup import Markup, Range
from annotation.text.rollup import RollUp
from annotation.text.scheme import YES, Scheme
from models_app.engines.protocol import Example, Target
from models_app.recipe import Recipe, Unit, answers_of
from models_app.training.merges import labels_of, scheme_of
from models_app.training.readers import KeySentences

# word2vec gains little from more, and training holds this text in memory.
MOST_UNLABELLED_CHARACTERS = 50_000_000
MOST_UNLABELLED_NOTES = 50_000


@dataclass(frozen=True)
class Case:
    """A gold item in which the target was reviewed."""

    row: GoldItem
    example: Example

    @property
    def unit(self) -> Unit:
        return "sentence" if self.row.item.is_sentence else "note"

    @property
    def note(self) -> Note:
        return self.row.item.note


def target_in(scheme: Scheme, target_id: str) -> Target:
    if question := scheme.question(target_id):
        return Target(target_id, question.answers, several=question.traits.several)
    labels = labels_of(scheme, target_id)
    return Target(labels[0], answers_of(scheme, target_id), labels=labels)


class Gold:
    """One gold set's examples of one target. With no gold set there are none."""

    def __init__(self, gold_set: GoldSet | None, target: Target) -> None:
        self.gold_set, self.target = gold_set, target
        self._roll_up = RollUp(scheme_of(gold_set) if gold_set else Scheme())
        # A version can predict a label that has since been merged into another.
        self._target_id = self._roll_up.current(target.id)

    def cases(self, *splits: str) -> list[Case]:
        if self.gold_set is None:
            return []
        rows = GoldItem.objects.filter(gold_set=self.gold_set, split__in=splits)
        cases = []
        for row in rows.select_related("item__note__patient"):
            example = self._example(row.item.note, (row.item.start, row.item.end), row.markup)
            if example:
                cases.append(Case(row, example))
        # Not by the database's collation, so that a seed gives the same model on any database.
        return sorted(cases, key=lambda case: (case.note.key, case.row.item.start, case.row.item.end))

    def lessons(self, recipe: Recipe, cases: Sequence[Case]) -> list[Case]:
        """Those of `cases` that the recipe learns from, as examples of its unit."""
        if recipe.engine.finds_sentences:
            return list(cases)
        own = [case for case in cases if case.unit == recipe.unit]
        if recipe.unit == "sentence" and self.target.labels:
            known = {(case.note.pk, case.row.item.start) for case in own}
            sentences = KeySentences(recipe.key_terms)
            for case in cases:
                if case.unit == "note":
                    own.extend(self._sentences(case, sentences, known))
        return own

    def _sentences(self, case: Case, sentences: KeySentences, known: set[tuple[int, int]]) -> Iterator[Case]:
        """A note's spans say which of its sentences have a label."""
        markup, text = case.row.markup, case.note.text
        if YES in case.example.answers and not case.example.spans:
            return
        for start, end in sentences.find(text):
            inside = tuple(span for span in markup.spans if span.start < end and start < span.end)
            example = self._example(case.note, (start, end), structs.replace(markup, spans=inside))
            if example and (case.note.pk, start) not in known:
                yield replace(case, example=example)

    def _example(self, note: Note, where: Range, markup: Markup) -> Example | None:
        answers = self._roll_up.values(markup).get(self._target_id)
        if answers is None or not set(answers) <= set(self.target.answers):
            return None
        if not answers and not self.target.several:
            return None
        start, end = where
        spans = tuple(
            (self._roll_up.current(span.label), (span.start - start, span.end - start))
            for span in markup.spans
            if start <= span.start
            and span.end <= end
            # A negated mention, say, is no example of the label.
            and self._roll_up.presence(structs.replace(markup, spans=(span,))).get(self._target_id)
        )
        return Example(note.text[start:end], answers, note.patient.key, spans)


def usual_unit(cases: Sequence[Case]) -> Unit:
    sentences = sum(case.unit == "sentence" for case in cases)
    return "sentence" if sentences * 2 > len(cases) else "note"


def scorable(recipe: Recipe, cases: Sequence[Case]) -> list[Case]:
    """A sentence model is rolled up to notes, but a note model was never meant for sentences."""
    return [
        case
        for case in cases
        if case.unit == "note" or recipe.unit == "sentence" or recipe.engine.finds_sentences
    ]


def held_out_copies(project: Project) -> QuerySet[Note]:
    """A subquery: the validation and test patients' notes with the outer note's text, itself included."""
    return Note.objects.filter(
        project=project, text_hash=OuterRef("text_hash"), patient__split__in=(Split.VALIDATION, Split.TEST)
    )


def unlabelled_notes(project: Project, lessons: Sequence[Case], seed: int) -> list[Note]:
    """Further notes for word2vec: never a held-out patient's, nor a copy of one."""
    notes = Note.objects.filter(~Exists(held_out_copies(project)), project=project)
    whole = {case.note.pk for case in lessons if len(case.example.text) == case.note.length}
    candidates = sorted(row for row in notes.values_list("key", "pk", "length") if row[1] not in whole)
    random.Random(seed).shuffle(candidates)
    chosen, characters = [], 0
    for _, note_id, length in candidates[:MOST_UNLABELLED_NOTES]:
        characters += length
        if characters > MOST_UNLABELLED_CHARACTERS:
            break
        chosen.append(note_id)
    found = notes.in_bulk(chosen)
    return [found[note_id] for note_id in chosen if note_id in found]
