"""Setting patients' splits ahead of freezing. A split that is set never moves."""

import random

from annotation.actions.handing_out import in_chunks
from annotation.actor import Actor
from annotation.errors import UserError
from annotation.models import Batch, Patient, Split
from annotation.writing import write

# The splits whose patients a batch of each use may hold. A pilot shapes the guideline, so it cannot test.
ALLOWED_SPLITS: dict[str, tuple[str, ...]] = {
    "": ("", *Split.values),
    Batch.Use.PILOT: ("", Split.TRAIN, Split.VALIDATION),
    Batch.Use.TRAINING: ("", Split.TRAIN, Split.VALIDATION),
    Batch.Use.TEST: ("", Split.TEST),
}


@write()
def reserve_for_batch(*, by: Actor, batch: Batch, validation_share: float, seed: int) -> None:
    if not batch.use:
        return
    patients = Patient.objects.filter(pk__in=batch.entries.values("item__note__patient_id"))
    splits = dict(patients.select_for_update(no_key=True).order_by("key").values_list("pk", "split"))
    if taken := sum(split not in ALLOWED_SPLITS[batch.use] for split in splits.values()):
        other = "training or validation" if batch.use == Batch.Use.TEST else "testing"
        raise UserError(f"{taken:,} of this batch's patients are already reserved for {other}.")
    free = [patient_id for patient_id, split in splits.items() if not split]
    random.Random(seed).shuffle(free)
    held_out = round(len(free) * validation_share) if batch.use == Batch.Use.TRAINING else 0
    _reserve(by, free[:held_out], Split.VALIDATION)
    _reserve(by, free[held_out:], Split.TEST if batch.use == Batch.Use.TEST else Split.TRAIN)


def _reserve(by: Actor, patient_ids: list[int], split: str) -> int:
    reserved = sum(
        Patient.objects.filter(pk__in=some, split="").update(split=split) for some in in_chunks(patient_ids)
    )
    if reserved:
        by.audit("reserved patients", split=split, patients=reserved)
    return reserved
