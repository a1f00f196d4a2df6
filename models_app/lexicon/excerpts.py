"""Excerpts of notes on the lexicon's pages, and the record that showing them leaves."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.database.transactions import write
from annotation.models import AuditEntry, GoldItem
from annotation.text.markup import Range
from models_app import access

_AROUND = 70
_LINE_BREAK = re.compile(r"\s*[\r\n]\s*")


class Segment(NamedTuple):
    text: str
    # Any of "term", "cue" and "scope".
    roles: str


class Excerpt(NamedTuple):
    segments: list[Segment]
    why: str
    # None for text that the member typed.
    note_id: int | None = None
    note_key: str = ""
    # The label or answer, where the page does not already say.
    name: str = ""
    # False for a rule's verdict that is compared with nobody's markup.
    shows_gold: bool = True


def excerpt(text: str, place: Range | None, context: Iterable[tuple[str, Range]] = ()) -> list[Segment]:
    """The words around a range, or the text's opening. Line breaks are shown, since they affect the rules."""
    first, last = place or (0, 0)
    earliest = max(first - _AROUND, 0)
    start = text.rfind(" ", max(earliest - 20, 0), earliest) + 1 or earliest
    limit = last + (_AROUND if place else 2 * _AROUND)
    end = min(max(text.find(" ", limit, limit + 20), limit), len(text))
    stretches = [("term", (first, last)), *context]
    cuts = sorted({start, end, *(at for _, stretch in stretches for at in stretch if start < at < end)})
    segments = [
        Segment(
            _LINE_BREAK.sub(" ↵ ", text[left:right]),
            " ".join(sorted({role for role, (low, high) in stretches if low <= left < high})),
        )
        for left, right in pairwise(cuts)
    ]
    before, after = [Segment("… ", "")] if start else [], [Segment(" …", "")] if end < len(text) else []
    return before + segments + after


@write()
def record_showing(by: Actor, excerpts: Collection[Excerpt], action: str) -> None:
    """An excerpt shows gold or a rule's verdict, so it is an exposure as well as a read."""
    note_ids = sorted({excerpt.note_id for excerpt in excerpts if excerpt.note_id})
    blinding.show(by, by.project.notes.all(), action, chosen=note_ids)
    gold = GoldItem.objects.filter(item__note__in=[each.note_id for each in excerpts if each.shows_gold])
    blinding.show(by, gold, None, frozen_in=access.newest_gold_set(by))
    reads = [by.audit_entry("read note", note_id=note_id, excerpt=True) for note_id in note_ids]
    AuditEntry.objects.bulk_create(reads)
