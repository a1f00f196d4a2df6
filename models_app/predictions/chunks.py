"""Predicting every note, a chunk at a time, then rolling the notes up to patients."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np
from django.db.models import Count, Exists, OuterRef, QuerySet

from annotation.database.transactions import write
from annotation.formats.files.spreadsheets import Cell
from annotation.formats.records import NoteRecord
from annotation.models import Note, Patient
from models_app.access import require_usable
from models_app.engines.protocol import Progress
from models_app.evaluation.decisions import roll_up
from models_app.models import ModelVersion, PatientPrediction, Prediction
from models_app.training import files
from models_app.training.readers import Reader, patient_rule

NO_NOTES, NO_INDEX_DATE, NOT_READ = "no notes", "no index date", "not read"
# A chunk bounds the memory that applying takes, and the time for which it holds the write lock.
CHUNK_NOTES = 1000
CHUNK_CHARACTERS = 2_000_000


def _ranges(sized_ids: Iterable[tuple[int, int]], most: int) -> Iterator[list[int]]:
    """[first id, last id, count] of runs whose sizes add up to about `most`."""
    first = last = count = total = 0
    for last, size in sized_ids:
        first, count, total = first if count else last, count + 1, total + size
        if total >= most or count == CHUNK_NOTES:
            yield [first, last, count]
            count = total = 0
    if count:
        yield [first, last, count]


def _unpredicted(version: ModelVersion) -> QuerySet[Note]:
    predicted = Prediction.objects.filter(version=version, note_id=OuterRef("pk"))
    return Note.objects.filter(~Exists(predicted), project_id=version.model.project_id).order_by("pk")


def chunks_left(version: ModelVersion) -> list[list[int]]:
    return list(_ranges(_unpredicted(version).values_list("pk", "length").iterator(), CHUNK_CHARACTERS))


class Applier:
    def __init__(self, version: ModelVersion) -> None:
        self.version = version

    @cached_property
    def reader(self) -> Reader:
        return files.load(self.version)

    def apply(self, chunk: list[int], tick: Callable[[], None]) -> None:
        """Doing a chunk twice is harmless."""
        notes = _unpredicted(self.version).filter(pk__range=chunk[:2])
        rows = list(notes.values_list("pk", "text"))
        probabilities = self.reader.predict([text for _, text in rows])
        tick()
        predictions = [
            Prediction(version_id=self.version.pk, note_id=note_id, label=label, probabilities=row)
            for (note_id, _), label, row in zip(
                rows, self.reader.labels(probabilities), probabilities.tolist(), strict=True
            )
        ]
        with write():
            require_usable(ModelVersion.objects.filter(pk=self.version.pk).first())
            wanted = set(notes.values_list("pk", flat=True))
            Prediction.objects.bulk_create(
                [row for row in predictions if row.note_id in wanted], ignore_conflicts=True
            )

    def roll_up_patients(self, progress: Progress) -> None:
        """Stops if the inputs change, so that an older run cannot overwrite a newer run's table."""
        row = ModelVersion.objects.filter(pk=self.version.pk)
        unchanged = row.filter(input_changes=require_usable(row.first()).input_changes)
        self.version.model.refresh_from_db()
        project_id = self.version.model.project_id
        patients = Patient.objects.filter(project_id=project_id).order_by("pk")
        sized = patients.annotate(size=Count("notes")).values_list("pk", "size").iterator()
        chunks = list(_ranges(sized, 5 * CHUNK_NOTES))
        for number, chunk in enumerate(chunks):
            progress(number / len(chunks), "Rolling notes up to patients")
            # By id alone: given the project too, SQLite would step through all of its patients each time.
            some = Patient.objects.filter(pk__range=chunk[:2])
            found = some.values_list("pk", "project_id", "index_date")
            rows = self._of_patients({pk: date for pk, project, date in found if project == project_id})
            with write():
                if not unchanged.select_for_update().exists():
                    return
                wanted = set(some.values_list("pk", flat=True))
                PatientPrediction.objects.bulk_create(
                    [row for row in rows if row.patient_id in wanted],
                    update_conflicts=True,
                    unique_fields=["version", "patient"],
                    update_fields=["label", "probabilities", "notes"],
                )

    def _of_patients(self, index_dates: dict[int, datetime.date | None]) -> list[PatientPrediction]:
        model, target = self.version.model, self.reader.target
        notes = Note.objects.filter(patient_id__in=index_dates).values("pk")
        predictions = Prediction.objects.filter(version=self.version, note__in=notes)
        counted = [
            (owner, row)
            for owner, date, row in predictions.values_list("note__patient_id", "note__date", "probabilities")
            if model.in_window(date, index_dates.get(owner))
        ]
        found: dict[int, tuple[str, list[float]]] = {}
        owners = [owner for owner, _ in counted]
        if counted:
            rule = patient_rule(self.version.scheme_version.scheme, target)
            keys, rolled = roll_up(np.array([row for _, row in counted]), owners, target, rule)
            found = dict(
                zip(keys, zip(self.reader.labels(rolled), rolled.tolist(), strict=True), strict=True)
            )
        sizes, rows = Counter(owners), []
        for patient_id, index_date in index_dates.items():
            unknown = NO_INDEX_DATE if model.has_window and index_date is None else NO_NOTES
            label, probabilities = found.get(patient_id, (unknown, []))
            rows.append(
                PatientPrediction(
                    version_id=self.version.pk,
                    patient_id=patient_id,
                    label=label,
                    probabilities=probabilities,
                    notes=sizes[patient_id],
                )
            )
        return rows

    def rows_for(self, notes: Iterable[NoteRecord]) -> Iterator[list[Cell]]:
        """Predictions for notes that are not the project's. Nothing is stored.

        Without text there is no evidence either way, so such a note gets no answer.
        """
        remaining = iter(notes)
        unread = (NOT_READ, [None] * len(self.reader.target.answers))
        while some := list(islice(remaining, 200)):
            probabilities = self.reader.predict([note.text for note in some if note.text])
            predicted = zip(self.reader.labels(probabilities), probabilities.tolist(), strict=True)
            for note in some:
                label, row = next(predicted) if note.text else unread
                yield [note.note_id, note.patient_id or note.note_id, label, *row]
