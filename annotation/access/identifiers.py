"""How a download names notes and patients.

Their own ids are often record numbers, so they leave only with the right to export patient data, as text and
dates do. Anyone else gets stand-ins, which are the same in every file so that files can still be joined.
"""

from django.db.models import Expression, F, TextField, Value
from django.db.models.functions import Cast, Concat

from annotation.access.actor import Actor


def note_id(by: Actor, path: str = "") -> F | Expression:
    """For `values_list`. `path` leads to the note, as in "item__note__"."""
    return _id(by, path, "note")


def patient_id(by: Actor, path: str) -> F | Expression:
    return _id(by, path, "patient")


def _id(by: Actor, path: str, noun: str) -> F | Expression:
    if by.may_export_text:
        return F(f"{path}key")
    # Not a bare number, which could be joined to the wrong patient's record.
    return Concat(Value(f"hidden-{noun}-"), Cast(f"{path}pk", TextField()), output_field=TextField())
