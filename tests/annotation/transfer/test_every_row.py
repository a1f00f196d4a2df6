"""Every row of a made-up table is added, is already there or is listed, and keeps to its own note."""

import random
import re

import pytest

from annotation.models import Job, Note
from tests.annotation.transfer.commands import goldnote, saved

PIECES = [
    "No change.",
    'said "no"',
    '"dizzy',
    '5 ft 10"',
    "a, b; c",
    "one\ntwo",
    "x,y,z\nw",
    '"',
    "C:\\",
    "38°C",
]
TITLES = [[], [["Notes export"], []], [["Run by", "Records office", "Run on", "2024-03-01"], []]]
WRITERS = {
    "doubled": lambda text: '"' + text.replace('"', '""') + '"',
    "escaped": lambda text: '"' + text.replace('"', '\\"') + '"',
    "not doubled": lambda text: f'"{text}"',
    "not quoted": lambda text: text,
}


def made_up(seed):
    """The file, each row's patient and text, and whether the file says exactly what those are."""
    chance = random.Random(seed)
    writer, separator = chance.choice(list(WRITERS)), chance.choice(",;\t|")
    # Where quotes are left as typed, a line break could not be told from the end of a row.
    unusable = {"doubled": "", "escaped": "\\"}.get(writer, "\n")
    pieces = [piece for piece in PIECES if not set(piece) & set(unusable)]
    columns = chance.choice(["id mrn date text", "mrn date text", "id mrn text date", "text mrn"]).split()
    rows = []
    for number in range(chance.randint(2, 12)):
        words = [*chance.choices(pieces, k=chance.randint(0, 2)), f"row{number}x"]
        chance.shuffle(words)
        row = {"mrn": f"P{chance.randint(1, 3)}", "text": " ".join(words)}
        row = chance.choice(rows) if rows and chance.random() < 0.3 else row
        rows.append(row | {"id": f"N{number}", "date": f"2024-01-0{chance.randint(1, 3)}"})
    cells = [
        [WRITERS[writer](row[name]) if name == "text" else row[name] for name in columns] for row in rows
    ]
    title = [line[: len(columns)] for line in chance.choice(TITLES)]
    content = chance.choice(["\n", "\r\n"]).join(map(separator.join, [*title, columns, *cells]))
    return content, [(row["mrn"], row["text"]) for row in rows], writer in ("doubled", "escaped")


@pytest.mark.parametrize("seed", range(40))
def test_rows_in_equal_notes_added_plus_notes_already_there_plus_rows_listed(db, tmp_path, seed):
    content, rows, is_exact = made_up(seed)
    path = saved(tmp_path, {"a.csv": content})
    extra = saved(tmp_path, {"b.csv": "id,text\nlast,So that an import of broken rows alone still ends.\n"})
    goldnote("create_project", "P")
    for is_repeat in (False, True):
        goldnote("import_notes", "P", path, extra)
        counts = Job.objects.latest("pk").result["counts"]
        assert counts["added"] + counts.get("known", 0) + counts["left_out"] == len(rows) + 1
        assert not (is_repeat and counts["added"])
    notes = list(Note.objects.exclude(key="last").values_list("patient__key", "text"))
    owners = {(patient, *re.findall(r"row\d+x", text)) for patient, text in rows}
    assert {(patient, *re.findall(r"row\d+x", text)) for patient, text in notes} <= owners
    assert not is_exact or sorted(notes) == sorted(rows)
