"""Whoever saw a note's markup has still seen it after the note is removed and imported again."""

import secrets
from collections import defaultdict

from django.db.models import QuerySet

from annotation.access.actor import Actor
from annotation.models import Exposure, FormerExposure, Note
from annotation.models.erasure import digest, matches


def remember_exposures(by: Actor, notes: QuerySet[Note]) -> None:
    """Call it before the notes are deleted."""
    seen = Exposure.objects.filter(note__in=notes).exclude(member=None)
    remember_texts(by, set(seen.values_list("member_id", "note__text_hash")))


def remember_texts(by: Actor, seen: set[tuple[int, str]]) -> None:
    """Takes (member id, text hash) pairs. A corrected file can give the same text another note id."""
    key = _former(by).values_list("key", flat=True).first() or secrets.token_hex(16)
    FormerExposure.objects.bulk_create(
        FormerExposure(member_id=member_id, key=key, text=digest(key, text_hash))
        for member_id, text_hash in seen
    )


def recall_exposures(by: Actor, new_notes: QuerySet[Note]) -> None:
    if not _former(by).exists():
        return
    note_ids = defaultdict(list)
    for pk, text_hash in new_notes.values_list("pk", "text_hash"):
        note_ids[text_hash].append(pk)
    exposures = [
        Exposure(member_id=former.member_id, note_id=pk)
        for text_hash, former in matches(_former(by), "text", note_ids)
        for pk in note_ids[text_hash]
    ]
    Exposure.objects.bulk_create(exposures, ignore_conflicts=True)


def _former(by: Actor) -> QuerySet[FormerExposure]:
    return FormerExposure.objects.filter(member__project=by.project)
