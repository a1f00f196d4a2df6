"""Pages for downloading a project as one archive, and for loading one into an empty project."""

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify

from annotation.access.actor import Actor
from annotation.models import Job
from annotation.transfer.actions import open_stored
from annotation.views.base import errors_on, page, project_view
from goldnote.archives.actions import EXPORTING, start_archive, start_loading
from goldnote.archives.loader import is_empty
from goldnote.views.account import signed_in


class LoadForm(forms.Form):
    archive = forms.FileField(widget=forms.FileInput({"accept": ".zip"}))


@project_view("researcher")
def archive(request: HttpRequest, by: Actor) -> HttpResponse:
    if "make" in request.POST:
        return redirect("job", by.project.pk, start_archive(by=by).pk)
    form = LoadForm(request.POST, request.FILES) if request.method == "POST" else LoadForm()
    if form.is_valid():
        with errors_on(form):
            job = start_loading(by=by, user=signed_in(request), file=form.cleaned_data["archive"])
            return redirect("job", by.project.pk, job.pk)
    return page(request, by, "archive.html", {"form": form, "is_empty": is_empty(by.project)})


@project_view("researcher")
def archive_file(request: HttpRequest, by: Actor, job_id: int) -> FileResponse:
    """Only the member who made the archive may download it, as only their exposure was recorded."""
    own = by.project.jobs.filter(member=by.member, kind=EXPORTING["kind"], state=Job.State.DONE)
    stored = get_object_or_404(own, pk=job_id, parameters__has_key="stored").parameters["stored"]
    by.require_text_export()
    file = open_stored(stored)
    by.audit("downloaded project archive", job=job_id)
    return FileResponse(
        file, as_attachment=True, filename=f"{slugify(by.project.name) or 'project'}-archive.zip"
    )
