"""What lexicon work may draw on: never a test patient, nor a note that the member is blind to."""

from collections.abc import Iterator

from django.db.models import QuerySet

from annotation.access import blinding, visibility
from annotation.access.actor import Actor
from annotation.models import GoldSet, Note, Split
from annotation.text.rollup import RollUp
from models_app.datasets.merges import scheme_of
from models_app.datasets.training_data import example_spans, without_held_out
from models_app.lexicon.rule_engine import GoldCase


def gold_cases(by: Actor, gold_set: GoldSet, *, validation: bool) -> list[GoldCase]:
    splits = [Split.TRAIN, Split.VALIDATION] if validation else [Split.TRAIN]
    rows = visibility.gold_items(by, gold_set).filter(split__in=splits).select_related("item__note__patient")
    roll_up = RollUp(scheme_of(gold_set))
    cases = []
    for row in rows.order_by("pk"):
        item, note, markup = row.item, row.item.note, row.markup
        answers = roll_up.values(markup)
        spans = example_spans(roll_up, markup, (item.start, item.end), answers)
        text, is_training = note.text[item.start : item.end], row.split == Split.TRAIN
        cases.append(
            GoldCase(
                note.pk,
                note.key,
                note.patient.key,
                item.start,
                text,
                is_training,
                answers,
                spans,
            )
        )
    return cases


def showable_notes(by: Actor) -> QuerySet[Note]:
    """Notes of training patients and of those with no split yet, less any copy of a held-out note."""
    return blinding.for_figures(by, without_held_out(visibility.notes(by), by.project))


def sample(notes: QuerySet[Note], most_characters: int) -> Iterator[tuple[int, str, str]]:
    """Ids, keys and texts, in an order that is fixed but as good as random."""
    rows = notes.order_by("text_hash", "pk").values_list("pk", "length")[: most_characters // 200]
    chosen = []
    for note_id, length in rows:
        if most_characters <= 0:
            break
        chosen.append(note_id)
        most_characters -= length
    for at in range(0, len(chosen), 500):
        some = Note.objects.filter(pk__in=chosen[at : at + 500]).order_by("text_hash", "pk")
        yield from some.values_list("pk", "key", "text")
