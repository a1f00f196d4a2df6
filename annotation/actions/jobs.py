from typing import Any

from celery import current_app
from django.db import transaction

from annotation.actor import Actor
from annotation.jobs.registry import kind_named
from annotation.models import Job
from annotation.writing import write


@write()
def record_job(*, by: Actor, kind: str, title: str, parameters: dict[str, Any]) -> Job:
    """The row alone, for a job that the caller runs itself."""
    job = Job.objects.create(
        project=by.project, member=by.member, kind=kind, title=title[:300], parameters=parameters
    )
    by.audit("started job", job=job.pk, kind=kind)
    return job


@write()
def start_job(*, by: Actor, kind: str, title: str, parameters: dict[str, Any]) -> Job:
    """Hand work to a worker. The calling action checks who may."""
    job = record_job(by=by, kind=kind, title=title, parameters=parameters)
    queue = kind_named(kind).queue
    transaction.on_commit(
        lambda: current_app.send_task("goldnote.run_job", [job.pk], queue=queue), robust=True
    )
    return job
