"""Synthetic notes of about 3 KB for the load benchmarks. Every other one is urgent, and says so."""

import csv
import io
import random

_PROSE = (
    "patient reports mild pain since last visit denies fever cough sleeps well appetite fair walks daily "
    "blood pressure stable continue current dose review in clinic family visits often plan discussed"
)
_WORDS = _PROSE.split()
_SENTENCES = [" ".join(random.Random(n).choices(_WORDS, k=11)).capitalize() + "." for n in range(2000)]


def is_urgent(number):
    return number % 2 == 0


def note_text(number):
    finding = "Crushing chest pain since noon." if is_urgent(number) else "Routine visit, no complaints."
    return " ".join([f"Visit {number}.", finding, *random.Random(number).choices(_SENTENCES, k=41)])


def notes_csv(numbers):
    table = io.StringIO()
    rows = ([f"n{number}", f"p{number // 4}", note_text(number)] for number in numbers)
    csv.writer(table).writerows([["note_id", "patient_id", "text"], *rows])
    return table.getvalue().encode()
