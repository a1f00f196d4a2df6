"""Making a copy of the data again when someone was erased while it was being made."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from annotation.erasure.actions import ERASING_ACTIONS
from annotation.models import AuditEntry


def removals(**filters: object) -> QuerySet[AuditEntry]:
    """Whatever took notes or markup away, from the audit log, which every version of the database has."""
    return AuditEntry.objects.filter(
        action__in=(*ERASING_ACTIONS, "undid import", "deleted project"), **filters
    )


def until_no_erasure(erasures: QuerySet[Any]) -> Iterator[None]:
    """Repeats a loop's body until no row is added to `erasures` while it runs.

    Store a download inside the loop: an erasure after the last check then finds the file, and deletes it.
    """
    before = None
    while (now := erasures.count()) != before:
        before = now
        yield
