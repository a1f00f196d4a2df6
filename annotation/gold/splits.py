"""Assigning patients to train, validation and test, so that rare labels reach every split if possible."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from fractions import Fraction
from typing import TypeVar

from annotation.errors import UserError

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
DEFAULT_SPLIT = "60/20/20"
_SEED = 1
# The order in which the splits get a label that too few patients have for all three.
_PRIORITY = (TRAIN, TEST, VALIDATION)

Patient = TypeVar("Patient", int, str)


def parse_shares(written: str) -> dict[str, Fraction]:
    """The shares in "60/20/20", "60:20:20", "60%, 20%, 20%", "0.6/0.2/0.2" or "3:1:1"."""
    parts = re.split(r"[/:,;\s]+|(?<=\d)-", written.replace("%", " ").strip())
    if len(parts) == 3 and all(re.fullmatch(r"\d{0,3}\.?\d{1,6}", part, re.ASCII) for part in parts):
        numbers = [Fraction(part) for part in parts]
        total = sum(numbers, Fraction())
        # Larger numbers that miss 100 are more likely a slip than a ratio.
        if total in (1, 100) or (0 < total <= 10 and all(number.denominator == 1 for number in numbers)):
            return {split: number / total for split, number in zip(SPLITS, numbers, strict=True)}
    raise UserError(
        "Give the train, validation and test shares as three numbers that add up to 100, like 60/20/20, "
        "or as a ratio, like 2:1:1."
    )


def assign_splits(
    labels: Mapping[Patient, Collection[Hashable]],
    shares: Mapping[str, Fraction],
    *,
    fixed: Mapping[Patient, str],
    never_test: Collection[Patient] = (),
) -> dict[Patient, str]:
    """A split for each patient who has none, by iterative stratification (Sechidis et al. 2011).

    The shares govern the new patients alone. Those in `fixed` only show which splits already have a label.
    """
    order = sorted(labels.keys() - fixed.keys())
    random.Random(_SEED).shuffle(order)
    room = _quotas(len(order), shares)
    holders: defaultdict[Hashable, list[Patient]] = defaultdict(list)
    for patient in order:
        for label in labels[patient]:
            holders[label].append(patient)
    wanted = {
        (label, split): len(patients) * float(shares[split])
        for label, patients in holders.items()
        for split in SPLITS
    }
    reached = {(label, split) for patient, split in fixed.items() for label in labels.get(patient, ())}
    waiting = Counter({label: len(patients) for label, patients in holders.items()})
    assigned: dict[Patient, str] = {}

    def place(patient: Patient, label: Hashable) -> None:
        allowed = [split for split in SPLITS if split != TEST or patient not in never_test]
        choices = (
            [split for split in allowed if room[split] > 0]
            or [split for split in allowed if shares[split]]
            or [TRAIN]
        )
        lacking = [split for split in choices if label in holders and (label, split) not in reached]
        if lacking:
            split = min(lacking, key=_PRIORITY.index)
        else:
            split = max(choices, key=lambda each: (wanted.get((label, each), 0), room[each]))
        assigned[patient] = split
        room[split] -= 1
        for each in labels[patient]:
            wanted[each, split] -= 1
            reached.add((each, split))
            waiting[each] -= 1

    # Patients who may not be in the test split go first, while the other splits still have room.
    for patient in order:
        if patient in never_test:
            rarest = min(labels[patient], key=lambda each: (len(holders[each]), repr(each)), default=None)
            place(patient, rarest)
    while left := [label for label, count in waiting.items() if count]:
        rarest = min(left, key=lambda label: (waiting[label], repr(label)))
        for patient in holders[rarest]:
            if patient not in assigned:
                place(patient, rarest)
    for patient in order:
        if patient not in assigned:
            place(patient, None)
    return assigned


def _quotas(patients: int, shares: Mapping[str, Fraction]) -> dict[str, int]:
    """Whole numbers by largest remainder. Where there are enough patients, no wanted split is empty."""
    room = {split: int(patients * shares[split]) for split in SPLITS}
    by_remainder = sorted(_PRIORITY, key=lambda split: room[split] - patients * shares[split])
    for split in by_remainder[: patients - sum(room.values())]:
        room[split] += 1
    for split in _PRIORITY:
        largest = max(room, key=room.__getitem__)
        if shares[split] and not room[split] and room[largest] > 1:
            room[largest] -= 1
            room[split] += 1
    return room
