"""Comparing the database that a restore replaced with the restored one, by their audit logs."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model, QuerySet

from annotation.database.chunks import in_chunks
from annotation.models import AuditEntry
from goldnote.backups.database_copy import models_of
from goldnote.databases import CHUNK


class History:
    """An id means the same row in both databases only for the period that their audit logs share."""

    def __init__(self, replaced: BaseDatabaseWrapper) -> None:
        self.replaced, self._models = replaced, models_of(replaced)
        unmatched = Counter(map(_identity, AuditEntry.objects.iterator(CHUNK)))
        # The projects that both databases have had. None stands for the audit log of accounts.
        self.shared: set[int | None] = set()
        self._later: list[int] = []
        for entry in self.rows(AuditEntry).order_by("pk").iterator(CHUNK):
            if unmatched[key := _identity(entry)]:
                unmatched[key] -= 1
                self.shared.add(entry.project_id)
            else:
                self._later.append(entry.pk)
        # False if the backup holds work that the replaced database never saw.
        self.is_continuation = not unmatched.total()

    def has(self, model: type[Model]) -> bool:
        return model._meta.label in self._models

    def rows(self, model: type[Model]) -> QuerySet[Any]:
        """The replaced database's rows, with the columns that its version had."""
        return self._models[model._meta.label]._base_manager.using(self.replaced.alias)

    def later_entries(self, **filters: Any) -> Iterator[AuditEntry]:
        """The audit rows that the backup lacks, oldest first."""
        for some in in_chunks(self._later, CHUNK):
            yield from self.rows(AuditEntry).filter(pk__in=some, **filters).order_by("pk")


def _identity(entry: AuditEntry) -> int:
    # A hash saves memory, as a log can have millions of rows.
    return hash((entry.at, entry.who, entry.action, entry.note_id))
