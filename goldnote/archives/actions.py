"""Starting the jobs that write and load archives, and deleting their files after a day."""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from annotation.access.actor import Actor
from annotation.database.transactions import write
from annotation.errors import NotAllowed, UserError
from annotation.jobs.actions import start_job
from annotation.models import Job, Project
from annotation.projects.actions import lock_project
from annotation.signals import notes_erased
from goldnote.archives.loader import highest_ids_in_empty_project, opened_archive
from goldnote.archives.writer import require_right_to_archive

EXPORTING: dict[str, Any] = {"kind": "export_project", "title": "Archive the project"}
LOADING: dict[str, Any] = {"kind": "import_project", "title": "Load an archive"}
_FOLDER = "archives"
_KEPT_FOR = timedelta(days=1)


def start_archive(*, by: Actor) -> Job:
    require_right_to_archive(by)
    return start_job(by=by, **EXPORTING, parameters={"stored": _new_name(by.project)})


def start_loading(*, by: Actor, user: User, file: "File[Any]") -> Job:
    by.require("researcher")
    if not user.is_superuser:
        raise NotAllowed("Only an administrator can load an archive, as the server runs the models in it.")
    with opened_archive(file):
        stored = default_storage.save(_new_name(by.project), file)
    with write():
        # The lock stops two loads from both beginning.
        lock_project(by)
        if by.project.jobs.filter(state__in=Job.UNFINISHED).exists():
            raise UserError("This project has a job under way. Wait for it, or cancel it.")
        parameters = {"stored": stored, "marks": highest_ids_in_empty_project(by.project)}
        return start_job(by=by, **LOADING, parameters=parameters)


def delete_old_archives() -> None:
    for name in _stored():
        if default_storage.get_modified_time(name) < timezone.now() - _KEPT_FOR:
            default_storage.delete(name)


@receiver(notes_erased)
def _delete_archives_of(by: Actor, **_: object) -> None:
    def delete() -> None:
        for name in _stored():
            if name.startswith(f"{_FOLDER}/{by.project.pk}-"):
                default_storage.delete(name)

    transaction.on_commit(delete)


def _new_name(project: Project) -> str:
    return f"{_FOLDER}/{project.pk}-{uuid.uuid4().hex}.zip"


def _stored() -> Iterator[str]:
    with suppress(FileNotFoundError):
        yield from (f"{_FOLDER}/{name}" for name in default_storage.listdir(_FOLDER)[1])
