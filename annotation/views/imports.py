"""Importing in the browser: upload, preview, progress, and what was left out."""

from itertools import islice

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.actions import transfers
from annotation.actor import Actor
from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.sources import DROPPED
from annotation.models import Job, Transfer
from annotation.views.base import errors_on, page, project_view
from annotation.views.upload_forms import AnnotationsForm, LabelsForm, NotesForm, UploadForm

_FORMS: dict[str, type[UploadForm]] = {
    Transfer.Kind.NOTES: NotesForm,
    Transfer.Kind.LABELS: LabelsForm,
    Transfer.Kind.ANNOTATIONS: AnnotationsForm,
}
_LISTED = 50


@project_view("researcher")
def imports(request: HttpRequest, by: Actor) -> HttpResponse:
    kind = request.GET["kind"] if request.GET.get("kind") in _FORMS else Transfer.Kind.NOTES.value
    files = request.FILES.getlist("files")
    if files:
        return redirect("import", by.project.pk, transfers.open_transfer(by=by, kind=kind, files=files).pk)
    context = {
        "kind": kind,
        "kinds": [str(name) for name in _FORMS],
        "nothing_chosen": request.method == "POST",
        "earlier": transfers.own_transfers(by, exporting=False).exclude(job=None, files=[])[:20],
        "limit": limits.UPLOAD_BYTES,
        "bundle": DROPPED,
    }
    return page(request, by, "transfer/imports.html", context)


@project_view("researcher")
def one_import(request: HttpRequest, by: Actor, transfer_id: int) -> HttpResponse:
    transfer = transfers.own_transfer(by, transfer_id, exporting=False)
    job = transfer.job
    context = {
        "transfer": transfer,
        "job": job,
        "left_out": list(islice(transfers.left_out_of(transfer), _LISTED)),
    }
    if job and job.state not in (Job.State.FAILED, Job.State.CANCELLED):
        return page(request, by, "transfer/import_result.html", context)
    if "discard" in request.POST:
        transfer.delete_files(report_too=True)
        return redirect("imports", by.project.pk)
    try:
        sources = transfers.uploaded_sources(transfer)
        form = _FORMS[transfer.kind](request.POST or None, sources)
    except UserError as error:
        return page(request, by, "transfer/import_preview.html", {**context, "refusal": str(error)})
    if "start" in request.POST and form.is_valid():
        with errors_on(form):
            transfers.start_transfer(by=by, transfer=transfer, options=form.options())
            return redirect("import", by.project.pk, transfer.pk)
    by.audit("previewed import", transfer=transfer.pk)
    return page(request, by, "transfer/import_preview.html", {**context, "form": form, "sources": sources})


@project_view("researcher")
def import_report(request: HttpRequest, by: Actor, transfer_id: int) -> FileResponse:
    return report_response(by, transfer_id)


def report_response(by: Actor, transfer_id: int) -> FileResponse:
    transfer = transfers.own_transfer(by, transfer_id, exporting=False)
    content = transfers.open_stored(transfer.report_name)
    by.audit("downloaded import report", transfer=transfer.pk)
    return FileResponse(
        content, as_attachment=True, filename="left-out.csv", content_type="text/csv; charset=utf-8"
    )
