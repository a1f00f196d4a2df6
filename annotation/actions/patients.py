"""The patients that imported notes belong to."""

from collections.abc import Collection, Sequence

from annotation.actions.erasures import former_splits
from annotation.actor import Actor
from annotation.formats.records import NoteRecord
from annotation.models import Patient


def patient_ids_for(by: Actor, records: Sequence[NoteRecord]) -> dict[str, int]:
    """Each record's patient, by note id. An assumed patient takes the note's id, unless a real one has it."""
    real = {record.patient_id for record in records} - {""}
    assumed = [record.note_id for record in records if not record.patient_id]
    keys = [*real, *assumed, *map(_set_apart, assumed)]
    found = {patient.key: patient for patient in by.project.patients.filter(key__in=keys)}
    for key in real & found.keys():
        if found[key].is_assumed:
            found[_set_apart(key)] = patient = found.pop(key)
            Patient.objects.filter(pk=patient.pk).update(key=_set_apart(key))
    # An undone import leaves an assumed patient who has a split, for their note to join again.
    taken = real | {key for key, patient in found.items() if not patient.is_assumed}
    own = {key: _set_apart(key) if key in taken or _set_apart(key) in found else key for key in assumed}
    splits = former_splits(by, "patient", real - found.keys())
    missing = [
        Patient(project_id=by.project.pk, key=key, split=splits.get(key, ""))
        for key in sorted(real - found.keys())
    ]
    splits = former_splits(by, "note", own)
    missing += [
        Patient(project_id=by.project.pk, key=key, is_assumed=True, split=splits.get(note_id, ""))
        for note_id, key in own.items()
        if key not in found
    ]
    found |= {patient.key: patient for patient in Patient.objects.bulk_create(missing)}
    return {record.note_id: found[record.patient_id or own[record.note_id]].pk for record in records}


def _set_apart(note_id: str) -> str:
    return f"{note_id} (note)"


def remove_unused_patients(patient_ids: Collection[int]) -> None:
    """One who has no notes stays if they have a split, which never moves, or a patient table's values."""
    Patient.objects.filter(pk__in=patient_ids, notes=None, split="", index_date=None, answers={}).delete()
