"""Keeping erased patients and notes out of later imports, until a researcher allows them back."""

import secrets
import uuid

from django.db.models import QuerySet

from annotation.actor import Actor
from annotation.models import Erasure, Note, Patient
from annotation.models.erasure import copy_id, digest


def record_erasure(by: Actor, notes: QuerySet[Note], patients: QuerySet[Patient]) -> None:
    """Call it before the rows are deleted."""
    key = by.project.erasures.values_list("key", flat=True).first() or secrets.token_hex(16)
    shared = {"project": by.project, "key": key, "group": uuid.uuid4()}
    rows = [
        Erasure(**shared, patient=digest(key, patient.key), split=patient.split)
        for patient in patients.filter(is_assumed=False)
    ]
    for note in notes.select_related("patient").defer("text"):
        patient_id = "" if note.patient.is_assumed else note.patient.key
        rows.append(
            Erasure(
                **shared,
                note=digest(key, note.key),
                text=digest(key, note.text_hash),
                copy=digest(key, copy_id(patient_id, note.date, note.text_hash)),
                split=note.patient.split,
            )
        )
    Erasure.objects.bulk_create(rows)
