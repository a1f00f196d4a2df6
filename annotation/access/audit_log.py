"""The audit log as one reader may see it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple, Self

from django.db.models import Q, QuerySet

from annotation.access import blinding, identifiers
from annotation.access.actor import Actor
from annotation.models import AuditEntry, Note

HEADER = ("time", "who", "action", "note_id", "patient_id", "details")


class AuditLine(NamedTuple):
    id: int
    at: datetime
    who: str
    action: str
    note: str
    patient: str
    details: str

    def cells(self) -> tuple[str, ...]:
        return (self.at.isoformat(timespec="seconds"), *self[2:])


@dataclass(frozen=True)
class AuditLog:
    entries: QuerySet[AuditEntry]
    # Set for a blind reader, who gets only their own rows' details: a count of labels can give work away.
    blind_user_id: int | None = None
    # Set for a download, because its ids depend on the rights of whoever downloads it.
    downloader: Actor | None = None

    @classmethod
    def of(cls, by: Actor) -> Self:
        by.require("researcher")
        entries = AuditEntry.objects.filter(project_id=by.project.pk)
        if by.member is None or not blinding.blind_note_ids(by):
            return cls(entries)
        # Even the number of a colleague's saves on a note hints at how much they marked.
        own = entries.filter(user_id=by.member.user_id)
        return cls(blinding.for_figures(by, entries) | own, by.member.user_id)

    def narrowed(self, condition: Q) -> Self:
        return replace(self, entries=self.entries.filter(condition))

    def taken_by(self, by: Actor) -> Self:
        return replace(self, downloader=by)

    def newest_first(self, before: int | None = None) -> Iterator[AuditLine]:
        """Read a page at a time, so that no cursor stays open during a slow download."""
        entries = self.entries.order_by("-pk")
        while some := list((entries.filter(pk__lt=before) if before else entries)[:500]):
            yield from self._lines(some)
            before = some[-1].pk

    def page(self, before: int | None, size: int) -> list[AuditLine]:
        return list(islice(self.newest_first(before), size))

    def _lines(self, entries: Iterable[AuditEntry]) -> Iterator[AuditLine]:
        notes = Note.objects.filter(pk__in={entry.note_id for entry in entries if entry.note_id})
        by = self.downloader
        ids = (
            (identifiers.note_id(by), identifiers.patient_id(by, "patient__"))
            if by
            else ("key", "patient__key")
        )
        keys = {pk: (key, patient) for pk, key, patient in notes.values_list("pk", *ids)}
        for entry in entries:
            note, patient = keys.get(entry.note_id, ("(erased)", "")) if entry.note_id else ("", "")
            details = entry.details if self.blind_user_id in (None, entry.user_id) else {}
            words = "; ".join(f"{name.replace('_', ' ')}: {_plain(value)}" for name, value in details.items())
            yield AuditLine(entry.pk, entry.at, entry.who, entry.action, note, patient, words)


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_plain, value)) or "none"
    return "none" if value is None else str(value)
