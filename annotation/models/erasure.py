"""What was erased, so that no import or restore brings it back. It holds keyed digests, and no id or text."""

import datetime
import hmac
from collections.abc import Iterable, Iterator
from typing import Literal, TypeVar

from django.db import models
from django.utils import timezone

from annotation.database.chunks import in_chunks
from annotation.models.patient import Split

# A field of `Erasure` that holds a digest.
Digest = Literal["patient", "note", "text", "copy"]
_Row = TypeVar("_Row", bound=models.Model)


class Erasure(models.Model):
    """One erased patient, or one erased note. A row stands alone, so it can be copied to another database."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="erasures", db_index=False)
    # The key of this row's digests. It is random, so they match nothing outside the project.
    key = models.CharField(max_length=32)
    # Shared by a patient and the notes that were erased with them.
    group = models.UUIDField()
    # A patient's row has only this digest, of their id.
    patient = models.CharField(max_length=32, blank=True)
    # A note's row has these three: of its id, of its `text_hash`, and of its `copy_id`.
    note = models.CharField(max_length=32, blank=True)
    text = models.CharField(max_length=32, blank=True)
    copy = models.CharField(max_length=32, blank=True)
    # The patient takes it again if they come back.
    split = models.CharField(max_length=10, choices=Split, blank=True)
    # A researcher has allowed imports to bring it back.
    is_lifted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["project", name]) for name in ("key", "patient", "note", "text", "copy")
        ]


def digest(key: str, value: str) -> str:
    return hmac.digest(key.encode(), value.encode(errors="replace"), "sha256").hex()[:32]


def copy_id(patient_id: str, date: datetime.date | None, text_hash: str) -> str:
    """Names a note whatever its id is, and whether or not a spreadsheet dropped the patient's zeros."""
    return f"{patient_id.lstrip('0')}\n{date or ''}\n{text_hash}"


def erased_ids(erasures: models.QuerySet[Erasure], field: Digest, ids: Iterable[str]) -> set[str]:
    """Which of these ids are erased, as in `erased_ids(project.erasures.all(), "patient", keys)`."""
    return {id for id, _ in matches(erasures.filter(is_lifted=False), field, ids)}


def matches(rows: models.QuerySet[_Row], field: Digest, ids: Iterable[str]) -> Iterator[tuple[str, _Row]]:
    """Each id with each row that holds its digest, under the row's own `key`."""
    keys = list(rows.values_list("key", flat=True).distinct())
    wanted = set(ids) if keys else set()
    for key in keys:
        for some in in_chunks(wanted):
            by_digest = {digest(key, id): id for id in some}
            for row in rows.filter(**{f"{field}__in": by_digest}):
                yield by_digest[getattr(row, field)], row
