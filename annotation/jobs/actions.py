from typing import Any

from django.utils import timezone

from annotation.access.actor import Actor
from annotation.database.transactions import write
from annotation.errors import UserError
from annotation.jobs.broker import send
from annotation.jobs.chunks import update_from_chunks
from annotation.jobs.registry import Queue, kind_named
from annotation.models import Job


@write()
def record_job(*, by: Actor, kind: str, title: str, parameters: dict[str, Any], queue: str = "") -> Job:
    """Store a job without sending it, for a caller that runs it itself."""
    job = Job.objects.create(
        project=by.project,
        member=by.member,
        kind=kind,
        queue=queue,
        title=title[:300],
        parameters=parameters,
        heartbeat_at=timezone.now(),
    )
    by.audit("started job", job=job.pk, kind=kind)
    return job


def start_job(
    *, by: Actor, kind: str, title: str, parameters: dict[str, Any], queue: Queue | None = None
) -> Job:
    """Hand work to a worker. The calling action must check that the actor may do this."""
    queue = queue or kind_named(kind).queue
    job = record_job(by=by, kind=kind, title=title, parameters=parameters, queue=queue)
    send(job)
    return job


@write()
def cancel_job(*, by: Actor, job: Job) -> None:
    """A waiting job ends now, and a running one at its next step."""
    if job.member != by.member:
        by.require("researcher")
    if job.kind == "scrub" and by.member:
        raise UserError(
            "This job cannot be cancelled: erased text stays in the database's files until it ends."
        )
    row = Job.objects.filter(pk=job.pk, project=by.project, cancel_requested=False)
    if row.filter(state=Job.State.WAITING).update(
        state=Job.State.CANCELLED, cancel_requested=True, finished_at=timezone.now()
    ) or row.filter(state=Job.State.RUNNING).update(cancel_requested=True):
        by.audit("cancelled job", job=job.pk, kind=job.kind)
        update_from_chunks(job.pk)
    job.refresh_from_db()
