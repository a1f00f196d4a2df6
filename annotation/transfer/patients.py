"""The patients that imported notes belong to, and what patient tables gave them."""

import datetime
from collections.abc import Collection, Sequence
from typing import Any

from annotation.access.actor import Actor
from annotation.database.transactions import write
from annotation.erasure.erased_ids import former_splits
from annotation.formats.records import NoteRecord
from annotation.models import ImportChange, Patient, Transfer
from annotation.projects.actions import lock_project
from annotation.signals import notes_corrected

_INDEX_DATE, _ANSWER = "index_date", "answer:"
_AT_ONCE = 400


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
    """Delete those without notes, unless they have a split or values from a patient table."""
    Patient.objects.filter(pk__in=patient_ids, notes=None, split="", index_date=None, answers={}).delete()


def values_of(patient: Patient) -> dict[str, Any]:
    """What a patient table can set, as JSON."""
    answers = {f"{_ANSWER}{id}": list(chosen) for id, chosen in patient.answers.items()}
    return answers | {_INDEX_DATE: patient.index_date and patient.index_date.isoformat()}


def _set_values(patient: Patient, values: dict[str, Any]) -> None:
    date = values.pop(_INDEX_DATE)
    patient.index_date = datetime.date.fromisoformat(date) if date else None
    patient.answers = {name.removeprefix(_ANSWER): each for name, each in values.items() if each is not None}
    patient.save(update_fields=["index_date", "answers"])


@write()
def restore_patients(*, by: Actor, transfer: Transfer) -> int:
    """Undo a patient table's changes to the next few patients, and say how many that was."""
    lock_project(by)
    some = list(transfer.changes.exclude(patient=None).select_related("patient").order_by("pk")[:_AT_ONCE])
    if not some:
        return 0
    for change in some:
        assert change.patient
        earlier = change.values
        # A later table's value is kept. If that table is undone too, the value from before both returns.
        for later in ImportChange.objects.filter(patient=change.patient, pk__gt=change.pk).order_by("pk"):
            later.values |= {name: earlier.pop(name) for name in earlier.keys() & later.values.keys()}
            later.save(update_fields=["values"])
        _set_values(change.patient, values_of(change.patient) | earlier)
    ImportChange.objects.filter(pk__in=[change.pk for change in some]).delete()
    remove_unused_patients([change.patient_id for change in some if change.patient_id])
    notes_corrected.send(Patient, by=by)
    by.audit("undid patient table", transfer=transfer.pk, patients=len(some))
    return len(some)
