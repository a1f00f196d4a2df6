"""Running one job, in a worker or in a command."""

import logging
import time
from collections.abc import Callable

from django.db.models import F
from django.utils import timezone

from annotation.actor import Actor
from annotation.errors import UserError
from annotation.jobs.registry import Run, kind_named
from annotation.models import Job

logger = logging.getLogger(__name__)


class Cancelled(Exception):
    pass


def run_job(job_id: int, show: Callable[[float, str], None] | None = None) -> None:
    """Claim the job and run it here. A repeated message finds it claimed, and does nothing."""
    row = Job.objects.filter(pk=job_id)
    if not row.filter(state=Job.State.WAITING).update(
        state=Job.State.RUNNING, attempts=F("attempts") + 1, heartbeat_at=timezone.now()
    ):
        return
    job = row.select_related("project", "member").get()
    last_write = 0.0

    def progress(share: float, step: str) -> None:
        nonlocal last_write
        if show:
            show(share, step)
        if time.monotonic() - last_write > 0.5:
            last_write = time.monotonic()
            if not row.filter(cancel_requested=False).update(progress=share, step=step[:300]):
                raise Cancelled

    try:
        result = kind_named(job.kind).function(
            Run(job.pk, Actor(job.project, job.member), job.parameters, progress)
        )
    except Cancelled:
        row.update(state=Job.State.CANCELLED, finished_at=timezone.now())
    except UserError as error:
        row.update(state=Job.State.FAILED, error=str(error), finished_at=timezone.now())
    except Exception as error:
        logger.exception("Job %s failed", job_id)
        reason = f"Goldnote met a fault of its own ({type(error).__name__}). The log has details."
        row.update(state=Job.State.FAILED, error=reason, finished_at=timezone.now())
    else:
        row.update(state=Job.State.DONE, progress=1, step="", result=result, finished_at=timezone.now())
