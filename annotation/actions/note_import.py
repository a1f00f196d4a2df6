"""Adding notes to a project. A note that it already has is never overwritten."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import msgspec
from django.db import connection

from annotation.actor import Actor
from annotation.formats.records import NoteRecord, Report
from annotation.models import Note, Patient, Project
from annotation.models.note import text_hash
from annotation.signals import notes_imported
from annotation.writing import write

T = TypeVar("T")

OTHER_TEXT = "The project already has a note with this id and another text. That note stays as it is."
_REPEATED_ID = (
    "An earlier note in this import has this id and another text, and only that one came in. "
    "If a note is split over rows, name the column that numbers them."
)
# Small enough that an annotator never notices waiting for the transaction.
_BATCH_COUNT = 400
_BATCH_CHARACTERS = 1_000_000


def in_batches(things: Iterable[T], length: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for thing in things:
        batch.append(thing)
        total += length(thing)
        if len(batch) == _BATCH_COUNT or total > _BATCH_CHARACTERS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def import_notes(*, by: Actor, records: Iterable[NoteRecord], report: Report) -> Counter[str]:
    """Returns how many were "added", and how many were "known" already."""
    by.require("researcher")
    counts: Counter[str] = Counter()
    for batch in in_batches(records, lambda record: len(record.text)):
        counts += add_notes(by=by, records=batch, report=report)
    return counts


def add_notes(*, by: Actor, records: Sequence[NoteRecord], report: Report) -> Counter[str]:
    counts: Counter[str] = Counter()
    hashes = [text_hash(record.text) for record in records]
    with write():
        list(Project.objects.select_for_update(no_key=True).filter(pk=by.project.pk).values_list("pk"))
        stored = by.project.notes.filter(key__in={record.note_id for record in records})
        known = {note.key: note for note in stored.select_related("patient")}
        fresh: dict[str, tuple[NoteRecord, str]] = {}
        for record, hash in zip(records, hashes, strict=True):
            earlier = known.get(record.note_id) or fresh.get(record.note_id, (None,))[0]
            if earlier is None:
                fresh[record.note_id] = (record, hash)
            elif earlier.text != record.text:
                report.skip(record, OTHER_TEXT if isinstance(earlier, Note) else _REPEATED_ID)
            else:
                counts["known"] += 1
                if isinstance(earlier, Note):
                    _complete(by, earlier, record, report)
                elif record.patient_id not in ("", earlier.patient_id):
                    report.skip(
                        record, "An earlier row gives this note another patient, or none, and that stands."
                    )
        patients = _patients(by, [record for record, _ in fresh.values()])
        if fresh:
            first_id, last_id = _insert(by, list(fresh.values()), patients)
            by.audit("imported notes", notes=len(fresh))
            notes_imported.send(Note, by=by, first_id=first_id, last_id=last_id)
    counts["added"] = len(fresh)
    without_patient = sum(not record.patient_id for record, _ in fresh.values())
    report.tally("Notes that name no patient, so that each is its own patient", without_patient)
    return counts


def _insert(by: Actor, notes: Sequence[tuple[NoteRecord, str]], patients: dict[str, int]) -> tuple[int, int]:
    """Returns the first and last id. It is SQL because bulk_create would take a third of an import's time."""
    project = by.project.pk
    rows = [
        (
            *(project, patients[note.note_id], note.note_id, note.date and note.date.isoformat()),
            *(
                note.type,
                note.site,
                msgspec.json.encode(note.columns).decode(),
                hash,
                len(note.text),
                note.text,
            ),
        )
        for note, hash in notes
    ]
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {Note._meta.db_table} "
            '(project_id, patient_id, "key", date, type, site, "columns", text_hash, length, text) '
            "VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
            rows,
        )
    ends = by.project.notes.filter(key__in=[notes[0][0].note_id, notes[-1][0].note_id])
    ids = list(ends.values_list("pk", flat=True))
    return min(ids), max(ids)


def _patients(by: Actor, records: Sequence[NoteRecord]) -> dict[str, int]:
    """Each record's patient, by note id. An assumed patient takes the note's id, unless a real one has it."""
    real = {record.patient_id for record in records} - {""}
    assumed = [record.note_id for record in records if not record.patient_id]
    found = {patient.key: patient for patient in by.project.patients.filter(key__in=[*real, *assumed])}
    for key in real & found.keys():
        if found[key].is_assumed:
            Patient.objects.filter(pk=found.pop(key).pk).update(key=f"{key} (note)")
    own = {key: f"{key} (note)" if key in found or key in real else key for key in assumed}
    missing = [Patient(project_id=by.project.pk, key=key) for key in sorted(real - found.keys())]
    missing += [Patient(project_id=by.project.pk, key=key, is_assumed=True) for key in own.values()]
    found |= {patient.key: patient for patient in Patient.objects.bulk_create(missing)}
    return {record.note_id: found[record.patient_id or own[record.note_id]].pk for record in records}


def _complete(by: Actor, note: Note, record: NoteRecord, report: Report) -> None:
    """Fill in what an earlier import lacked, as when a table of patients follows a brat folder."""
    changes = {
        name: value
        for name in ("date", "type", "site")
        if (value := getattr(record, name)) and not getattr(note, name)
    }
    if record.columns.keys() - note.columns.keys():
        changes["columns"] = record.columns | note.columns
    before = note.patient
    if record.patient_id and record.patient_id not in (before.key, f"{record.note_id} (note)"):
        if before.is_assumed and not before.split:
            changes["patient_id"] = _patients(by, [record])[record.note_id]
        else:
            fixed = "already has a split of its own" if before.is_assumed else "belongs to another patient"
            report.skip(record, f"This note {fixed} in the project, so its patient is unchanged.")
    if changes:
        Note.objects.filter(pk=note.pk).update(**changes)
        by.audit("completed note", note_id=note.pk, fields=sorted(changes))
        report.tally("Notes that gained a patient, date or other detail that they lacked")
    if "patient_id" in changes:
        Patient.objects.filter(pk=before.pk, notes=None).delete()
        note.patient = Patient.objects.get(pk=changes["patient_id"])
