"""Matching an imported row to a stored note, where its id was generated or was once spelt differently."""

from collections.abc import Iterable, Iterator
from itertools import islice

from django.db.models import Max

from annotation.formats.records import NoteRecord
from annotation.models import Note, Project
from annotation.models.note import text_hash

_BATCH = 100


def with_project_ids(project: Project, records: Iterable[NoteRecord]) -> Iterator[NoteRecord]:
    """Give each record that matches a stored note that note's id."""
    last = project.notes.aggregate(last=Max("pk"))["last"]
    # For each stored note's id, the id of the record that matched it.
    claims: dict[str, str] = {}
    remaining = iter(records)
    while last is not None and (batch := list(islice(remaining, _BATCH))):
        unsure = [record for record in batch if record.repeat_id or record.former_ids]
        keys = {key for record in unsure for key in (record.note_id, record.repeat_id, *record.former_ids)}
        found = project.notes.filter(key__in=keys).select_related("patient").defer("text", "columns")
        stored = {note.key: note for note in found if note.pk <= last}
        for record in unsure:
            record.note_id = _id_in_project(record, stored, claims)
        yield from batch
    yield from remaining


def _id_in_project(record: NoteRecord, stored: dict[str, Note], claims: dict[str, str]) -> str:
    own = record.repeat_id or record.note_id
    if own in stored:
        return own
    for key, patient in record.former_ids.items():
        note = stored.get(key)
        if note and _is_same(record, patient, note) and claims.setdefault(key, own) == own:
            return key
    return own if record.note_id in stored else record.note_id


def _is_same(record: NoteRecord, patient: str, note: Note) -> bool:
    # Among a patient's records with the same text, only the first may match without a date.
    is_first = record.note_id != record.repeat_id
    has_date = note.date in (None, record.date) or (record.date is None and is_first)
    has_patient = note.patient.is_assumed or note.patient.key in (patient, record.patient_id)
    return has_date and has_patient and note.text_hash == text_hash(record.text)
