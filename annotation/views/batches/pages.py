"""The list of batches, and running one."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from annotation.access import blinding, identifiers
from annotation.access.actor import Actor
from annotation.assignments.allocation import entries_due_to, join_pool, offer_again, release_work_of
from annotation.assignments.practice import standing_of
from annotation.batches import actions, progress
from annotation.batches.description import staffing_in_words
from annotation.batches.staffing import Staffing
from annotation.errors import UserError
from annotation.formats.files.spreadsheets import csv_lines
from annotation.models import Assignment, Batch, Draw, Member, Purpose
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
        context |= obstacles_of(batch)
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


def obstacles_of(batch: Batch) -> dict[str, Any]:
    is_practice = batch.purpose == Purpose.PRACTICE
    return {
        "unfillable": len(progress.unfillable(batch)),
        "awaited": progress.awaited(batch),
        "stalled": 0 if is_practice else progress.stalled(batch).count(),
        "skipped": 0 if is_practice else progress.skipped_for_good(batch).count(),
    }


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


@require_POST
@project_view("researcher")
def batch_change(request: HttpRequest, by: Actor, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(by.project.batches, pk=batch_id)
    try:
        messages.success(request, _change(request, by, batch))
    except UserError as error:
        messages.error(request, str(error))
    return redirect("batch", by.project.pk, batch.pk) if batch.pk else redirect("batches", by.project.pk)


def _change(request: HttpRequest, by: Actor, batch: Batch) -> str:
    def chosen(field: str) -> Member | None:
        id = request.POST.get(field, "")
        return get_object_or_404(by.project.members, pk=id) if id.isdecimal() else None

    change, member, heir = request.POST.get("change"), chosen("member"), chosen("to")
    work = Assignment.objects.filter(entry__batch=batch)
    unfinished = {
        "stalled": progress.stalled(batch),
        "skipped": progress.skipped_for_good(batch),
        "take_back": work.filter(member=member, state=Assignment.State.OPEN),
    }
    if change in unfinished:
        ids = list(unfinished[change].values_list("pk", flat=True))
        places = offer_again(by=by, assignment_ids=ids, to=heir)
        return f"{places:,} item{' is' if places == 1 else 's are'} on offer to {heir or 'the pool'}."
    if change in ("close", "consensus"):
        actions.close_batch(by=by, batch=batch, consensus=change == "consensus")
        return f"{batch} is closed, and its kappa is fixed."
    if change == "make_do":
        return f"{actions.make_do(by=by, batch=batch):,} of the items will go on with fewer annotators."
    if change == "delete":
        actions.delete_batch(by=by, batch=batch)
        return f"{batch} is deleted."
    if member and change == "join":
        join_pool(by=by, batch=batch, member=member)
        return f"{member} has joined the batch, and can take any place that is not kept for someone else."
    if member and change == "leave":
        if heir == member:
            raise UserError("Choose someone else to take over the work.")
        release_work_of(by=by, member=member, batch=batch, to=heir)
        return (
            f"{member} has left the batch. Their submitted work stays; the rest goes to {heir or 'the pool'}."
        )
    if member and change == "waive":
        actions.waive_pass_mark(by=by, batch=batch, member=member)
        return f"{member} can go on to other batches."
    raise Http404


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
