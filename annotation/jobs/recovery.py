"""Sending jobs, and sending them again. Brokers lose messages and workers die; the job table does not."""

import logging
from datetime import datetime, timedelta

from celery import current_app
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.database.transactions import write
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


def send(job: Job) -> None:
    """Tell a worker, once the transaction has been committed."""

    def publish() -> None:
        try:
            current_app.send_task("goldnote.run_job", [job.pk], queue=job.queue)
        except Exception as error:
            logger.warning("Job %s will be sent again: the broker gave %s", job.pk, type(error).__name__)

    transaction.on_commit(publish)


@write()
def recover(jobs: QuerySet[Job]) -> None:
    """These jobs' processes have died. Each runs again, unless it was cancelled or keeps dying."""
    now = timezone.now()
    for job in jobs.filter(state=Job.State.RUNNING).select_for_update(skip_locked=True):
        if job.cancel_requested:
            job.state, job.finished_at = Job.State.CANCELLED, now
        elif not job.queue or job.attempts - job.pauses >= MAX_ATTEMPTS:
            job.state, job.finished_at = Job.State.FAILED, now
            job.error = _KEPT_DYING if job.queue else _COMMAND_DIED
        else:
            job.state, job.progress, job.heartbeat_at = Job.State.WAITING, 0, now
            send(job)
        job.step = ""
        job.save()
        logger.info("Job %s was interrupted, and is now %s", job.pk, job.state)


@write()
def send_to_back(jobs: QuerySet[Job]) -> None:
    for job in jobs.select_for_update():
        job.state, job.step, job.heartbeat_at = Job.State.WAITING, "", timezone.now()
        job.result = {"pauses": job.pauses + 1}
        job.save()
        send(job)
        logger.info("Job %s made way", job.pk)


class Sweeper:
    """Call `sweep` at intervals longer than a heartbeat."""

    def __init__(self) -> None:
        self._silent: set[tuple[int, datetime | None]] = set()

    def sweep(self) -> None:
        if Job.objects.filter(state__in=[Job.State.WAITING, Job.State.RUNNING]).exists():
            with write():
                self._recover_silent_jobs()
                self._resend_waiting_jobs()

    def _recover_silent_jobs(self) -> None:
        # Silent at two sweeps in a row: a live job's beat is late too after a long write or a laptop's sleep.
        late = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=timezone.now() - SILENCE)
        silent = set(late.select_for_update(skip_locked=True).values_list("pk", "heartbeat_at"))
        recover(late.filter(pk__in=[pk for pk, _ in silent & self._silent]))
        self._silent = silent

    def _resend_waiting_jobs(self) -> None:
        now = timezone.now()
        busy = Job.objects.filter(state=Job.State.RUNNING).values("queue")
        waiting = Job.objects.filter(state=Job.State.WAITING)
        overdue = waiting.filter(
            Q(heartbeat_at__lt=now - _RESEND_WHEN_BUSY)
            | Q(heartbeat_at__lt=now - _RESEND_WHEN_IDLE) & ~Q(queue__in=busy)
        )
        for job in overdue.exclude(queue="").order_by("pk"):
            waiting.filter(pk=job.pk).update(heartbeat_at=now)
            send(job)
        waiting.filter(queue="", heartbeat_at__lt=now - _RESEND_WHEN_BUSY).update(
            state=Job.State.FAILED, error=_COMMAND_DIED, finished_at=now
        )
