"""Ids for the notes of a table that has no column of unique ids."""

import datetime
import hashlib
from collections import Counter
from collections.abc import Sequence

from annotation.formats.files.delimited import Row
from annotation.formats.files.tables import InputTable, header_key
from annotation.formats.notes.columns import LATER_ID_NAMES
from annotation.formats.records import NoteRecord

_LATER_ID_KEYS = set(map(header_key, LATER_ID_NAMES.split()))


def id_from_text(text: str, patient: str = "") -> str:
    """An id for a note without one. It is the same in any file, so importing again adds nothing."""
    return hashlib.sha256(f"{patient}\n{text}".encode(errors="replace")).hexdigest()[:12]


def instance_id(record: str, parts: Sequence[str]) -> str:
    """Such as 12-visit-3, for the third instance of the form "visit" in REDCap's record 12."""
    return "-".join([record, *filter(None, map(str.strip, parts))])


class MadeIds:
    """Tells apart the notes of a patient that have one text: by date, then by their order in a file."""

    def __init__(self) -> None:
        # Both are keyed by numbers, which take less room than the ids.
        self._first_dates: dict[int, datetime.date | None] = {}
        self._counts: Counter[int] = Counter()

    def start_file(self) -> None:
        self._counts.clear()

    def assign(self, note: NoteRecord) -> None:
        """The note comes with its `id_from_text`, and keeps it if it is the first with that id."""
        plain = note.note_id
        key = hash((plain, note.date))
        self._counts[key] += 1
        count = self._counts[key]
        note.repeat_id = id_from_text(f"{note.date}\n{count}", plain)
        if self._first_dates.setdefault(int(plain, 16), note.date) != note.date or count > 1:
            note.note_id = note.repeat_id
        note.former_ids = {plain: note.patient_id} | note.former_ids if count == 1 else {}


def had_made_ids(table: InputTable, at: dict[str, int]) -> bool:
    return "id" not in at or header_key(table.header[at["id"]]) in _LATER_ID_KEYS


def former_ids(note: NoteRecord, table: InputTable, row: Row, at: dict[str, int]) -> dict[str, str]:
    """The ids that an earlier import of this row can have stored, each with the patient that it named.

    That import may not have known the patient's column, or read a number without its format.
    """

    def spellings(role: str) -> list[str]:
        if role not in at:
            return [""]
        bare = row.unformatted.get(at[role], row.cells[at[role]].strip())
        return [bare, *(bare.zfill(digits) for digits in table.paddings if bare.isdigit())]

    patients = [note.patient_id, *spellings("patient")]
    found = {}
    if "id" in at:
        found = {key: note.patient_id for key in spellings("id") if key != note.note_id}
    if had_made_ids(table, at):
        # The note's own id is made from its own patient.
        others = [patient for patient in (*patients, "") if "id" in at or patient != note.patient_id]
        found |= {id_from_text(note.text, patient): patient for patient in dict.fromkeys(others)}
    return found
