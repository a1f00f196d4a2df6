"""Running one job, in a worker or in a command."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.access.actor import Actor
from annotation.erasure.mentions import forget_file_details
from annotation.erasure.scrubbing import start_scrubbing
from annotation.errors import UserError
from annotation.jobs import processes
from annotation.jobs.failures import reason_for
from annotation.jobs.recovery import HEARTBEAT_SECONDS, recover, send_to_back
from annotation.jobs.registry import MakeWay, Run, kind_named
from annotation.models import Job

logger = logging.getLogger(__name__)

Show = Callable[[float, str], None]
_PROGRESS_SECONDS = 0.5
_ERASED = "Notes were erased while this job ran. Start it again."


class Cancelled(Exception):
    pass


def run_job(job_id: int, show: Show | None = None, *, may_isolate: bool = False) -> None:
    """Claim the job and run it. A repeated message finds it claimed, and does nothing."""
    job = Job.objects.filter(pk=job_id, state=Job.State.WAITING).first()
    if job is None or not Job.objects.filter(pk=job_id, state=job.state, attempts=job.attempts).update(
        state=Job.State.RUNNING,
        attempts=F("attempts") + 1,
        worker=processes.name_of(os.getpid()),
        heartbeat_at=timezone.now(),
    ):
        return
    attempt = job.attempts + 1
    logger.info("Job %s (%s) began attempt %s", job_id, job.kind, attempt)
    with _heartbeat(job_id, attempt):
        if may_isolate and kind_named(job.kind).isolated:
            _run_in_child(job_id, attempt)
        else:
            run_claimed(job_id, attempt, show)


def run_claimed(job_id: int, attempt: int, show: Show | None = None) -> None:
    row = _claim(job_id, attempt)
    job = row.select_related("project", "member").first()
    if job is None:
        return
    last_write = 0.0
    erasures = job.project.erasures.all()
    erased_before = erasures.count()

    def progress(share: float, step: str) -> None:
        nonlocal last_write
        if show:
            show(share, step)
        if time.monotonic() - last_write > _PROGRESS_SECONDS:
            if not row.filter(cancel_requested=False).update(
                progress=min(max(0.0, share), 1.0), step=step[:300], heartbeat_at=timezone.now()
            ):
                raise Cancelled
            last_write = time.monotonic()

    def end(state: Job.State, **fields: Any) -> None:
        row.update(state=state, step="", finished_at=timezone.now(), **fields)
        logger.info("Job %s ended: %s", job_id, state.value)

    try:
        run = Run(job.pk, Actor(job.project, job.member), job.parameters, progress)
        end(Job.State.DONE, progress=1, result=kind_named(job.kind).function(run))
    except Cancelled:
        end(Job.State.CANCELLED)
    except MakeWay:
        send_to_back(row.filter(cancel_requested=False))
        recover(row)
    except KeyboardInterrupt:
        # Ctrl-C cancels a command's job. A worker's is left to run again.
        if not job.queue:
            end(Job.State.CANCELLED)
        raise
    except UserError as error:
        end(Job.State.FAILED, error=str(error))
    except Exception as error:
        logger.exception("Job %s failed", job_id)
        end(Job.State.FAILED, error=_ERASED if erasures.count() != erased_before else reason_for(error))
    else:
        for tidy in run.when_done if Job.objects.filter(pk=job_id, state=Job.State.DONE).exists() else ():
            # Windows cannot delete a file that is still open. It then goes with the day's old files.
            with suppress(OSError):
                tidy()
    # An archive brings the record of its earlier erasures with it.
    if job.kind not in ("scrub", "import_project") and erasures.count() > erased_before:
        _erase_after(job)


def _erase_after(job: Job) -> None:
    """A job that ran during an erasure may have written, since then, what it had read before."""
    if job.kind.startswith("import"):
        forget_file_details(Job.objects.filter(pk=job.pk))
        for transfer in job.project.transfers.filter(job=job):
            transfer.delete_files(report_too=True)
    start_scrubbing(by=Actor(job.project))


def _claim(job_id: int, attempt: int) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempts=attempt)


def _run_in_child(job_id: int, attempt: int) -> None:
    row = _claim(job_id, attempt)
    child = processes.spawn("run_claimed_job", str(job_id), str(attempt))
    try:
        while child.poll() is None and row.filter(cancel_requested=False).exists():
            with suppress(subprocess.TimeoutExpired):
                child.wait(timeout=1)
        # Time to notice a cancellation and tidy up, which a child deep in a library will not.
        with suppress(subprocess.TimeoutExpired):
            child.wait(timeout=5)
    finally:
        processes.kill(child)
    recover(row)


@contextmanager
def _heartbeat(job_id: int, attempt: int) -> Iterator[None]:
    """Show that the job is alive, even through a long step that reports no progress."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            try:
                _claim(job_id, attempt).update(heartbeat_at=timezone.now())
            except DatabaseError:
                connection.close()
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()
