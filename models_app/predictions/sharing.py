"""Spreading one job's pieces over every worker.

The job works through its own pieces, and keeps one helper waiting on each queue. A free worker starts
that helper, which takes pieces too and queues the next helper. So any number of workers joins in, and
none is needed. A piece must be safe to do twice.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

from annotation.database.transactions import write
from annotation.jobs.actions import start_job
from annotation.jobs.registry import Result, Run, job_kind
from annotation.models import Job
from models_app.models import Piece
from models_app.predictions.making_way import HELPERS, make_way_if_wanted

# Does one piece. Its second argument raises if the job was cancelled.
Work = Callable[[Any, Callable[[], None]], None]
Preparation = Callable[[Run], Work]

_preparations: dict[str, Preparation] = {}
_PAUSE_SECONDS = 0.1


def shared_work(kind: str) -> Callable[[Preparation], Preparation]:
    """Declare how a helper gets ready for the pieces of this kind of job."""

    def register(prepare: Preparation) -> Preparation:
        _preparations[kind] = prepare
        return prepare

    return register


def share_out(
    run: Run, pieces: Sequence[Any], work: Work, queues: Sequence[str], report: Callable[[float], None]
) -> None:
    """Return when every piece is done. `report` is given the share of them that is."""
    job = Job.objects.get(pk=run.job_id)
    left = Piece.objects.filter(job=job)
    with write():
        left.delete()
        Piece.objects.bulk_create(Piece(job=job, body=body) for body in pieces)

    def tick() -> None:
        report(1 - left.count() / len(pieces))

    try:
        # A command's job has no queue, and may have no workers either.
        _call_helpers(run, job, queues if job.queue else ())
        while left.exists():
            tick()
            if _do_a_piece(job, job.pk, work, tick):
                if left.filter(holder=None).exists():
                    make_way_if_wanted(job)
            else:
                # The piece of a helper that died is free again.
                left.exclude(holder=None).exclude(holder__state=Job.State.RUNNING).update(holder=None)
                time.sleep(_PAUSE_SECONDS)
    finally:
        with write():
            left.delete()
            Job.objects.filter(
                kind__in=HELPERS.values(), state=Job.State.WAITING, parameters__job=job.pk
            ).delete()


def _do_a_piece(job: Job, holder_id: int, work: Work, tick: Callable[[], None]) -> bool:
    """False if none was free."""
    free = Piece.objects.filter(job=job, holder=None).order_by("pk")
    while piece := free.first():
        if free.filter(pk=piece.pk).update(holder_id=holder_id):
            work(piece.body, tick)
            Piece.objects.filter(pk=piece.pk).delete()
            return True
    return False


@write()
def _call_helpers(run: Run, job: Job, queues: Sequence[str]) -> None:
    if Piece.objects.filter(job=job, holder=None).count() < 3:
        return
    for queue in queues:
        if not Job.objects.filter(
            kind=HELPERS[queue], state=Job.State.WAITING, parameters__job=job.pk
        ).exists():
            start_job(
                by=run.by, kind=HELPERS[queue], title=f"Help with: {job.title}", parameters={"job": job.pk}
            )


def _help(run: Run, queue: str) -> Result:
    job = Job.objects.filter(pk=run.parameters["job"], project=run.by.project, cancel_requested=False).first()
    done = 0
    if job and not job.is_over and job.pieces.exists():
        job.pieces.filter(holder_id=run.job_id).update(holder=None)
        _call_helpers(run, job, [queue])
        work = _preparations[job.kind](Run(job.pk, run.by, job.parameters, run.progress))
        row = Job.objects.filter(pk=job.pk)
        others = Job.objects.filter(queue=queue, state=Job.State.WAITING).exclude(kind__in=HELPERS.values())

        def tick() -> None:
            run.progress(row.values_list("progress", flat=True).first() or 0, f"{done:,} pieces done here")

        while _do_a_piece(job, run.job_id, work, tick):
            done += 1
            tick()
            # Make way for an import. The helper that is waiting carries on afterwards.
            if others.exists():
                break
    return {"message": f"This worker did {done:,} of the job's pieces."}


@job_kind(HELPERS["models"], queue="models", isolated=True)
def help_on_models_queue(run: Run) -> Result:
    return _help(run, "models")


@job_kind(HELPERS["data"], queue="data", isolated=True)
def help_on_data_queue(run: Run) -> Result:
    return _help(run, "data")
