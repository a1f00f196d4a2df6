"""Splitting a long job into chunks, which every free worker runs.

A chunk is a job with a parent. The parent holds no worker while it awaits its chunks, and its function is
called again once they are done. Users see only the parent, which shows their progress and their failure.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from annotation.database.transactions import write
from annotation.jobs.broker import send
from annotation.jobs.registry import ANY_QUEUE, Run, kind_named
from annotation.models import Job

# This keeps the transaction short. The job plans the rest when it is called again.
_MOST_CHUNKS = 1000


class Suspended(Exception):
    """The job has given up its worker, and its function will be called again."""


def run_chunks(
    run: Run, chunks: Sequence[Any], *, sizes: Sequence[int], total: int, unit: str, share: float = 1
) -> None:
    """Have the chunks run. `sizes` and `total` count in `unit`, and the total is `share` of the job.

    In a worker this does not return: the job's function starts again, and must find what is left to do.
    """
    job = Job.objects.get(pk=run.job_id)
    total = max(total, sum(sizes))
    done, planned = total - sum(sizes), []
    for chunk, size in zip(chunks, sizes, strict=True):
        step = f"About {done:,} of {total:,} {unit}"
        planned.append({"chunk": chunk, "progress": [share * done / total, step]})
        done += size
    if not job.queue:
        run_chunk = kind_named(job.kind).chunk_runner(run)
        for each in planned:
            run.progress(*each["progress"])
            run_chunk(each["chunk"], partial(run.progress, *each["progress"]))
        return
    with write():
        row = claimed_by(run.worker).filter(pk=job.pk)
        if row.update(awaits_chunks=True, worker="", progress=planned[0]["progress"][0]):
            Job.with_chunks.bulk_create(
                Job(parent=job, project_id=job.project_id, kind=job.kind, queue=job.queue, parameters=each)
                for each in planned[:_MOST_CHUNKS]
            )
            send(job)
    raise Suspended


def pause_if_others_wait(run: Run) -> None:
    """For a long job whose steps must run in order. Call it once a step is stored."""
    row = claimed_by(run.worker).filter(pk=run.job_id, cancel_requested=False).exclude(queue="")
    job = row.first()
    # Jobs of one kind do not pause for each other, or they would spend their time on taking turns.
    if job and Job.objects.filter(queue=job.queue, state=Job.State.WAITING).exclude(kind=job.kind).exists():
        row.update(state=Job.State.WAITING, step="", heartbeat_at=timezone.now())
        send(job)
        raise Suspended


def claimed_by(worker: str) -> QuerySet[Job]:
    return Job.with_chunks.filter(state=Job.State.RUNNING, worker=worker)


def next_split_job(queue: str) -> int | None:
    """The job whose chunks a worker of this queue should run now. Whole jobs go before any chunk."""
    jobs = Job.objects.filter(queue__in=[queue, ANY_QUEUE])
    if jobs.filter(state=Job.State.WAITING).exists():
        return None
    # The newest goes first, so that a short job does not wait for one that takes hours.
    for job in jobs.filter(state=Job.State.RUNNING, awaits_chunks=True).order_by("-pk"):
        if job.chunks().filter(state=Job.State.WAITING).exists():
            return job.pk
    return None


@write()
def update_from_chunks(job_id: int) -> Job | None:
    """Once no chunk is left to run, cancel the job, fail it, or queue it again. Locks and returns the job."""
    job = Job.objects.select_for_update().filter(pk=job_id).first()
    if job is None or not job.awaits_chunks:
        return job
    failed = job.chunks().filter(state=Job.State.FAILED).first()
    if failed or job.cancel_requested:
        job.chunks().filter(state=Job.State.WAITING).update(state=Job.State.CANCELLED)
    if job.chunks().filter(state__in=Job.UNFINISHED).exists():
        return job
    job.chunks().delete()
    job.awaits_chunks, job.step = False, ""
    if job.cancel_requested:
        job.state, job.finished_at = Job.State.CANCELLED, timezone.now()
    elif failed:
        job.state, job.finished_at, job.error = Job.State.FAILED, timezone.now(), failed.error
    else:
        job.state, job.heartbeat_at = Job.State.WAITING, timezone.now()
        send(job)
    job.save()
    return job
