"""Predictions as rows, for pages, the API, downloads and the `apply` command alike."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

from django.http import StreamingHttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.text import slugify

from annotation.access import blinding, identifiers
from annotation.access.actor import Actor
from annotation.errors import UserError
from annotation.formats.files.spreadsheets import Cell, csv_lines
from models_app.models import ModelVersion
from models_app.recipe import answers_of
from models_app.versions import staleness

Level = Literal["notes", "patients"]
_ROWS = 2000


def header(version: ModelVersion, level: Level) -> list[str]:
    answers = [f"p_{answer}" for answer in answers_of(version.scheme_version.scheme, version.recipe.target)]
    if level == "notes":
        return ["note_id", "patient_id", "label", *answers]
    return ["patient_id", "index_date", "notes", "label", *answers]


def require_complete(version: ModelVersion, level: Level) -> None:
    if staleness.unpredicted_notes(version) or (level == "patients" and version.applied_at is None):
        raise UserError(
            f"{version} has not finished being applied to all notes and patients as they are now. "
            "Apply it, or wait for its job."
        )


def export(by: Actor, version: ModelVersion, level: Level) -> Iterator[list[Cell]]:
    """The export is audited at once, and its rows are then read a few at a time."""
    by.require("researcher")
    require_complete(version, level)
    by.audit("exported predictions", version=version.pk, level=level)
    rows, width = _note_rows if level == "notes" else _patient_rows, len(header(version, level))
    # A note or patient that was not read has no probabilities.
    return (row + [None] * (width - len(row)) for row in rows(by, version))


def csv_response(by: Actor, version: ModelVersion, level: Level) -> StreamingHttpResponse:
    lines = csv_lines(header(version, level), export(by, version, level))
    blocks = iter(lambda: "".join(islice(lines, 1000)), "")
    name = slugify(f"{version.model.name} {version.number} {level}")
    response = StreamingHttpResponse(blocks, content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="{name}.csv"'
    add_never_cache_headers(response)
    return response


def _note_rows(by: Actor, version: ModelVersion) -> Iterator[list[Cell]]:
    ids = identifiers.note_id(by, "note__"), identifiers.patient_id(by, "note__patient__")
    rows = version.predictions.values_list("note_id", *ids, "label", "probabilities")
    for _, note, patient, label, probabilities in _shown(by, rows, "note_id"):
        yield [note, patient, label, *probabilities]


def _patient_rows(by: Actor, version: ModelVersion) -> Iterator[list[Cell]]:
    key = identifiers.patient_id(by, "patient__")
    rows = version.patients.values_list(
        "patient_id", key, "patient__index_date", "notes", "label", "probabilities"
    )
    for _, patient, date, notes, label, probabilities in _shown(by, rows, "patient_id"):
        day = date.isoformat() if date and by.may_export_text else None
        yield [patient, day, notes, label, *probabilities]


def _shown(by: Actor, rows: Any, key: str) -> Iterator[tuple[Any, ...]]:
    """Rows are paged by key, because an open cursor would stop SQLite from trimming its write-ahead log."""
    last = 0
    while some := list(
        blinding.show(by, rows.filter(**{f"{key}__gt": last}).order_by(key), None, limit=_ROWS)
    ):
        yield from some
        last = some[-1][0]
