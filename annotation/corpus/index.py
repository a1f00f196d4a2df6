"""The database's own full-text index: FTS5 on SQLite, a GIN index on PostgreSQL.

PostgreSQL indexes a note as it is stored. On SQLite that would hold up an import, so the index catches up
afterwards, in the order of the notes' ids. A trigger takes deleted notes out of it.
"""

from collections.abc import Iterator

from django.db import connection
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from annotation.models import Note
from annotation.text.searching import Query, Term
from annotation.writing import write

_CHUNK = 1_001
_LAST_INDEXED = "(SELECT COALESCE(MAX(id), 0) FROM note_search_docsize)"


def matching(notes: QuerySet[Note], query: Query | None) -> Iterator[list[int]]:
    """The ids of the notes that match, in order and a chunk at a time, so that the caller can stop early."""
    ids = notes.order_by("pk").values_list("pk", flat=True)
    if query and connection.vendor == "sqlite":
        return _matching_in_turns(ids, query)
    if query:
        test = "annotation_note.words @@ to_tsquery('simple', %s)"
        ids = ids.filter(RawSQL(test, [_tsquery(query)], BooleanField()))
    return _chunks(ids)


def _chunks(ids: QuerySet[Note, int]) -> Iterator[list[int]]:
    some = list(ids[:_CHUNK])
    yield some
    while len(some) == _CHUNK:
        yield (some := list(ids.filter(pk__gt=some[-1])[:_CHUNK]))


def _matching_in_turns(ids: QuerySet[Note, int], query: Query) -> Iterator[list[int]]:
    """The filters and the index take turns to skip ahead, so that whichever is rarer sets the pace."""
    hits = [0]
    while hits and (start := ids.filter(pk__gt=hits[-1]).first()):
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT rowid FROM note_search WHERE note_search MATCH %s AND rowid >= %s "
                "ORDER BY rowid LIMIT %s",
                [_fts5_query(query), start, _CHUNK],
            )
            hits = [row[0] for row in cursor.fetchall()]
        yield list(ids.filter(pk__in=hits))


def _fts5_query(query: Query) -> str:
    def spelt(term: Term) -> str:
        return f'"{" ".join(term.words)}"' + "*" * term.is_prefix

    wanted = " AND ".join(f"({' OR '.join(map(spelt, group))})" for group in query.groups)
    return " NOT ".join([f"({wanted})", *map(spelt, query.unwanted)])


def _tsquery(query: Query) -> str:
    def spelt(term: Term) -> str:
        return "(" + " <-> ".join(f"'{word}'" for word in term.words) + ":*" * term.is_prefix + ")"

    wanted = (f"({' | '.join(map(spelt, group))})" for group in query.groups)
    return " & ".join([*wanted, *(f"!{spelt(term)}" for term in query.unwanted)])


def backlog(most: int = -1) -> int:
    """How many notes, of any project, wait to be indexed. The count stops at `most`."""
    if connection.vendor != "sqlite":
        return 0
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT COUNT(*) FROM (SELECT 1 FROM annotation_note WHERE id > {_LAST_INDEXED} LIMIT %s)",
            [most],
        )
        return int(cursor.fetchone()[0])


def index_some() -> int:
    """Index the next few notes, in one short transaction, and say how many that was."""
    if not backlog(1):
        return 0
    with write(), connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO note_search(rowid, text) "
            f"SELECT id, text FROM annotation_note WHERE id > {_LAST_INDEXED} ORDER BY id LIMIT 500"
        )
        return int(cursor.rowcount)
