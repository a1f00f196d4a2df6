"""The list of batches, and running one."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from annotation.access import blinding, identifiers
from annotation.access.actor import Actor
from annotation.assignments.allocation import entries_due_to
from annotation.assignments.practice import standing_of
from annotation.batches import progress
from annotation.batches.description import staffing_in_words
from annotation.batches.staffing import Staffing
from annotation.formats.files.spreadsheets import csv_lines
from annotation.models import Assignment, Draw, Purpose
from annotation.text.names import Names
from annotation.views.base import page, project_view
from annotation.views.batches.sampling import counts_of, readiness
from annotation.views.batches.staffing import annotators_of


@project_view("researcher")
def batches(request: HttpRequest, by: Actor) -> HttpResponse:
    rows = progress.progress_of(by.project.batches.defer("recipe").order_by("-pk"))
    return page(request, by, "batches/batches.html", {"rows": rows, **readiness(by)})


@project_view("researcher")
def batch(request: HttpRequest, by: Actor, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(by.project.batches, pk=batch_id)
    (row,) = progress.progress_of([batch])
    pool = list(batch.annotators.all())
    context: dict[str, Any] = {
        "batch": batch,
        "row": row,
        "is_open": batch.closed_at is None and batch.purpose != Purpose.IMPORTED,
        "people": progress.people_of([batch]),
        "pool": pool,
        "has_skips": Assignment.objects.filter(entry__batch=batch, state=Assignment.State.SKIPPED).exists(),
        "annotators": annotators_of(by),
        "outsiders": annotators_of(by).exclude(pools__batch=batch),
        "asks_about": [Names(by.project.scheme).of(id) for id in batch.asks_about],
        "lacking_adjudicator": progress.lacking_adjudicator_in(batch),
    }
    if context["is_open"]:
        context |= progress.obstacles_of(batch)
    if batch.purpose != Purpose.PRACTICE:
        context["holding_up"] = progress.holding_up(batch)
    if draw := Draw.objects.filter(batch=batch).first():
        staffing = staffing_in_words(Staffing.from_json(draw.staffing), row.items)
        context |= {"draw": draw, "staffing": staffing, **counts_of(by, draw)}
    if batch.purpose == Purpose.PRACTICE:
        context["standings"] = [
            (seat, standing_of(seat.member, batch, by.project.scheme))
            for seat in batch.pool.select_related("member").order_by("member__name")
        ]
    return page(request, by, "batches/batch.html", context)


@project_view("researcher")
def batch_skips(request: HttpRequest, by: Actor, batch_id: int) -> HttpResponse:
    """A reason tells how someone read the note, so it is blinded as a question is."""
    batch = get_object_or_404(by.project.batches, pk=batch_id)
    skips = Assignment.objects.filter(entry__batch=batch, state=Assignment.State.SKIPPED)
    readable = skips.exclude(item__note_id__in=entries_due_to(by.member).values("item__note_id"))
    rows = readable.order_by("-updated_at", "-pk").values(
        "skip_reason", "updated_at", "member__name", "item__note_id", "item__note__key"
    )
    shown = blinding.show_page(
        by, rows, "read reasons for skipping", request.GET.get("page"), 50, markup=False, batch=batch.pk
    )
    context = {"batch": batch, "shown": shown, "withheld": skips.count() - shown.paginator.count}
    return page(request, by, "batches/skips.html", context)


@project_view("researcher")
def batch_items(request: HttpRequest, by: Actor, batch_id: int) -> HttpResponseBase:
    """The sample as a table, with the weights that an analysis elsewhere needs."""
    batch = get_object_or_404(by.project.batches, pk=batch_id)
    by.audit("exported batch list", batch=batch.pk)
    columns: dict[str, Any] = {
        "note_id": identifiers.note_id(by, "item__note__"),
        "patient_id": identifiers.patient_id(by, "item__note__patient__"),
        "start": "item__start",
        "end": "item__end",
        "stratum": "stratum",
        "inclusion_probability": "inclusion_probability",
        "annotators": "wanted",
        "split": "item__note__patient__split",
    }
    rows = list(batch.entries.order_by("pk").values_list(*columns.values()))
    return StreamingHttpResponse(
        csv_lines(list(columns), rows),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"batch-{batch.pk}.csv")},
    )
