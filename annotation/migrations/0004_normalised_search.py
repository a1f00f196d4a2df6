"""An empty index of normalised words, in place of the database's own reading of the text.

`annotation.corpus.index` fills it when the Notes page is next opened. On SQLite a migration that rebuilds
the note table drops the trigger, and must create it again.
"""

from typing import Any

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        "DROP TRIGGER IF EXISTS note_search_delete",
        "DROP TABLE note_search",
        """CREATE VIRTUAL TABLE note_search USING fts5(words, tokenize="ascii tokenchars '+-_'")""",
        """CREATE TRIGGER note_search_delete AFTER DELETE ON annotation_note BEGIN
            DELETE FROM note_search WHERE rowid = old.id; END""",
    ],
    "postgresql": [
        "ALTER TABLE annotation_note DROP COLUMN words",
        "ALTER TABLE annotation_note ADD COLUMN words tsvector",
        "CREATE INDEX note_search ON annotation_note USING gin (words)",
        "CREATE INDEX note_search_backlog ON annotation_note (id) WHERE words IS NULL",
    ],
}


def replace_index(_: Any, schema_editor: Any) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_erasures")]
    operations = [migrations.RunPython(replace_index, migrations.RunPython.noop)]
