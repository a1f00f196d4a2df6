"""Settings that put Django's own queries in place of the compiled ones, to measure what those gain."""

import sys
from types import SimpleNamespace

from goldnote.settings import *  # noqa: F403


def compiled_once(build):
    return lambda *keys, **shape: list(build(*keys, **shape))


def insert(row):
    row.save()
    return row


def update(row, names, **only_if):
    values = {name: row._meta.get_field(name).pre_save(row, False) for name in names}
    return bool(type(row).objects.filter(pk=row.pk, **only_if).update(**values))


assert "annotation.database.compiled" not in sys.modules
sys.modules["annotation.database.compiled"] = SimpleNamespace(
    compiled_once=compiled_once, insert=insert, update=update
)
