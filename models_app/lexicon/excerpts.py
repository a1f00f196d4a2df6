"""Excerpts of notes on the lexicon's pages, and the record that showing them leaves."""

from collections.abc import Collection
from typing import NamedTuple

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.database.transactions import write
from annotation.models import AuditEntry, GoldItem, LexiconVersion, Note
from models_app.engines.rules.excerpts import Piece


class Excerpt(NamedTuple):
    pieces: list[Piece]
    why: str
    # None for text that the member typed.
    note_id: int | None = None
    note_key: str = ""
    # The label or answer, where the page does not already say.
    name: str = ""
    # False for a rule's verdict that is compared with nobody's markup.
    shows_gold: bool = True


@write()
def record_showing(by: Actor, excerpts: Collection[Excerpt], action: str) -> None:
    """An excerpt shows gold or a rule's verdict, so it is an exposure as well as a read."""
    note_ids = sorted({excerpt.note_id for excerpt in excerpts if excerpt.note_id})
    blinding.show(by, by.project.notes.all(), action, chosen=note_ids)
    gold = GoldItem.objects.filter(item__note__in=[each.note_id for each in excerpts if each.shows_gold])
    blinding.show(by, gold, None, frozen_in=by.project.gold_sets.order_by("pk").last())
    reads = [by.audit_entry("read note", note_id=note_id, excerpt=True) for note_id in note_ids]
    AuditEntry.objects.bulk_create(reads)


def patients_shown(lexicon: LexiconVersion | None) -> set[int]:
    """Those whom it may be fitted to, as their note or a copy had been quoted before it was saved."""
    if lexicon is None:
        return set()
    reads = AuditEntry.objects.filter(
        project_id=lexicon.project_id, action="read note", details__excerpt=True, at__lte=lexicon.created_at
    )
    notes = Note.objects.filter(project_id=lexicon.project_id)
    texts = notes.filter(pk__in=reads.values("note_id")).values("text_hash")
    return set(notes.filter(text_hash__in=texts).values_list("patient_id", flat=True))
