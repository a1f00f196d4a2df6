"""A job from a command has a `path` on its own machine. One from a browser has a `stored` file."""

import tempfile
from pathlib import Path

from django.core.files.storage import default_storage
from django.urls import reverse

from annotation.erasure.attempts import removals, until_no_erasure
from annotation.erasure.scratch import partial_file
from annotation.errors import UserError
from annotation.jobs.registry import Result, Run, job_kind
from annotation.models import AuditEntry, Job, Note
from annotation.transfer.actions import open_stored, store
from goldnote.archives.loader import load_archive
from goldnote.archives.writer import write_archive


@job_kind("export_project")
def export_project(run: Run) -> Result:
    attempts = until_no_erasure(removals(project_id=run.by.project.pk))
    if "path" in run.parameters:
        path = Path(run.parameters["path"])
        try:
            with partial_file(path) as partial:
                for _ in attempts:
                    with partial.open("wb") as output:
                        manifest = write_archive(run.by, output, run.progress)
        except OSError as error:
            raise UserError(f"The archive could not be written to {path}: {error.strerror}.") from error
        link = {}
    else:
        for _ in attempts:
            default_storage.delete(run.parameters["stored"])
            with tempfile.TemporaryFile() as file:
                manifest = write_archive(run.by, file, run.progress)
                store(run.parameters["stored"], file)
        link = {"url": reverse("archive_file", args=[run.by.project.pk, run.job_id]), "link_text": "Download"}
    notes = manifest.tables[Note._meta.label].rows
    return {"message": f"Archived the project, with its {notes:,} notes.", **link}


@job_kind("import_project")
def import_project(run: Run) -> Result:
    project, parameters = run.by.project, run.parameters
    began = Job.objects.get(pk=run.job_id).created_at
    log = AuditEntry.objects.filter(project_id=project.pk, at__gte=began)
    # A crash just after the last step must not load it all again.
    if not log.filter(action="loaded project archive").exists():
        path = parameters.get("path")
        with Path(path).open("rb") if path else open_stored(parameters["stored"]) as file:
            load_archive(run.by, file, parameters["marks"], run.progress)
    if "stored" in parameters:
        run.when_done.append(lambda: default_storage.delete(parameters["stored"]))
    return {
        "message": f"Loaded the archive, with its {project.notes.count():,} notes. Accounts do not travel: "
        "invite each member again from the Team page, and they carry on where they left off.",
        "url": reverse("team", args=[project.pk]),
        "link_text": "Go to the team",
    }
