"""Brokers lose messages and workers die, so unfinished jobs are sent again from the job table."""

import logging
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.database.transactions import write
from annotation.jobs.broker import send
from annotation.jobs.chunks import update_from_chunks
from annotation.models import Job

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 3
SILENCE = timedelta(seconds=20)
MAX_ATTEMPTS = 5
# A job that waits behind another has probably not been lost.
_RESEND_WHEN_IDLE = timedelta(seconds=10)
_RESEND_WHEN_BUSY = timedelta(minutes=2)

_COMMAND_DIED = "The command that ran this job was stopped. Run the command again."
_KEPT_DYING = (
    f"This job was interrupted {MAX_ATTEMPTS} times. The usual cause is too little memory: try fewer notes "
    "or a smaller model, or ask the administrator to look at the server."
)


@write()
def recover(jobs: QuerySet[Job]) -> None:
    """These jobs' processes have died. Each runs again, unless it was cancelled or keeps dying."""
    now = timezone.now()
    for job in jobs.filter(state=Job.State.RUNNING, awaits_chunks=False).select_for_update(skip_locked=True):
        job.interruptions += 1
        if job.cancel_requested:
            job.state, job.finished_at = Job.State.CANCELLED, now
        elif not job.queue or job.interruptions >= MAX_ATTEMPTS:
            job.state, job.finished_at = Job.State.FAILED, now
            job.error = _KEPT_DYING if job.queue else _COMMAND_DIED
        else:
            job.state, job.progress, job.heartbeat_at = Job.State.WAITING, 0, now
            send(job.parent or job)
        job.step = ""
        job.save()
        if job.parent_id:
            update_from_chunks(job.parent_id)
        logger.info("Job %s was interrupted, and is now %s", job.pk, job.state)


class Sweeper:
    """Call `sweep` at intervals longer than a heartbeat."""

    def __init__(self) -> None:
        self._silent: set[tuple[int, datetime | None]] = set()

    def sweep(self) -> None:
        if Job.objects.filter(state__in=Job.UNFINISHED).exists():
            with write():
                self._recover_silent_jobs()
                self._resend_waiting_jobs()

    def _recover_silent_jobs(self) -> None:
        # A job must be silent at two sweeps in a row, because a long write or a laptop's sleep also
        # delays a live job's heartbeat.
        late = Job.on_workers().filter(heartbeat_at__lt=timezone.now() - SILENCE)
        silent = set(late.select_for_update(skip_locked=True).values_list("pk", "heartbeat_at"))
        recover(late.filter(pk__in=[pk for pk, _ in silent & self._silent]))
        self._silent = silent

    def _resend_waiting_jobs(self) -> None:
        now = timezone.now()
        busy = Job.on_workers().values("queue")
        waiting = Job.objects.filter(Q(state=Job.State.WAITING) | Q(awaits_chunks=True))
        overdue = waiting.filter(
            Q(heartbeat_at__lt=now - _RESEND_WHEN_BUSY)
            | Q(heartbeat_at__lt=now - _RESEND_WHEN_IDLE) & ~Q(queue__in=busy)
        )
        for job in overdue.exclude(queue="").order_by("pk"):
            waiting.filter(pk=job.pk).update(heartbeat_at=now)
            update_from_chunks(job.pk)
            send(job)
        waiting.filter(queue="", heartbeat_at__lt=now - _RESEND_WHEN_BUSY).update(
            state=Job.State.FAILED, error=_COMMAND_DIED, finished_at=now
        )
