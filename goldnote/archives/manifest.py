"""An archive is a ZIP of `manifest.json`, a JSON Lines file a table, and the models' files.

A row is a list of values. It has no id: other rows name it by its line number, from 1.
"""

from msgspec import Struct

FORMAT = 1
MANIFEST_ENTRY = "manifest.json"


class Contents(Struct):
    fields: list[str]
    rows: int


class Manifest(Struct):
    goldnote_archive: int
    project: str
    tables: dict[str, Contents]


def table_entry(label: str) -> str:
    return f"tables/{label}.jsonl"


def file_entry(label: str, number: int, field: str) -> str:
    return f"files/{label}-{number}-{field}"
