"""Jobs that do one plain thing each, for testing what runs them."""

import errno
import logging
import os
import time
import warnings

from django.conf import settings

from annotation.database.transactions import write
from annotation.errors import UserError
from annotation.jobs.registry import job_kind
from annotation.models import Job


@job_kind("count notes")
def count_notes(run):
    return {"message": f"{run.by.project.notes.count()} notes.", "url": "/", "pid": os.getpid()}


@job_kind("wait")
def wait(run):
    """Until the file `go` appears in the data folder."""
    Job.objects.filter(pk=run.job_id).update(result={"pid": os.getpid()})
    while not (settings.HOME / "go").exists():
        if not run.parameters.get("deaf"):
            run.progress(0.5, "Waiting for the word")
        time.sleep(0.05)
    return {"message": "Went.", "pid": os.getpid()}


job_kind("wait apart", queue="models", isolated=True)(wait)


@job_kind("write for ever")
@write()
def write_for_ever(run):
    (settings.HOME / "writing").touch()
    time.sleep(3600)


@job_kind("refuse")
def refuse(run):
    raise UserError("There is no gold set yet.")


@job_kind("fill the disk")
def fill_the_disk(run):
    raise OSError(errno.ENOSPC, "No space left on device")


@job_kind("choke on a note")
def choke_on_a_note(run):
    text = run.by.project.notes.first().text
    logging.getLogger("some.library").warning(f"odd word in {text}")
    warnings.warn(text, stacklevel=1)
    try:
        int(text)
    except ValueError as error:
        raise KeyError(text) from error


@job_kind("choke apart", queue="models", isolated=True)
def choke_as_a_native_library_would(run):
    os.write(2, run.by.project.notes.first().text.encode())
    choke_on_a_note(run)
