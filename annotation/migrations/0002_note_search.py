"""The full-text index, which `annotation.corpus.index` reads.

On SQLite a migration that rebuilds the note table drops the trigger, and must create it again.
"""

from typing import Any

from django.db import migrations

FORWARD = {
    "sqlite": [
        """CREATE VIRTUAL TABLE note_search USING fts5(
            text, content='annotation_note', content_rowid='id', tokenize='unicode61 remove_diacritics 0')""",
        """CREATE TRIGGER note_search_delete AFTER DELETE ON annotation_note
            WHEN EXISTS (SELECT 1 FROM note_search_docsize WHERE id = old.id) BEGIN
            INSERT INTO note_search(note_search, rowid, text) VALUES ('delete', old.id, old.text); END""",
    ],
    # Punctuation is blanked so that "h/o" is two words, as on SQLite. A tsvector holds at most 1 MB.
    "postgresql": [
        """ALTER TABLE annotation_note ADD COLUMN words tsvector GENERATED ALWAYS AS (
            to_tsvector('simple', regexp_replace(left(text, 200000), '[[:punct:]]', ' ', 'g'))) STORED""",
        "CREATE INDEX note_search ON annotation_note USING gin (words)",
    ],
}
BACKWARD = {
    "sqlite": ["DROP TRIGGER note_search_delete", "DROP TABLE note_search"],
    "postgresql": ["ALTER TABLE annotation_note DROP COLUMN words"],
}


def _running(statements: dict[str, list[str]]) -> Any:
    def run(_: Any, schema_editor: Any) -> None:
        for statement in statements[schema_editor.connection.vendor]:
            schema_editor.execute(statement)

    return run


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]
    operations = [migrations.RunPython(_running(FORWARD), _running(BACKWARD))]
