"""What a member is told about a job."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.jobs.registry import ANY_QUEUE
from annotation.models import Job


@dataclass(frozen=True)
class JobStatus:
    id: int
    kind: str
    title: str
    state: str
    is_over: bool
    progress: float
    step: str
    message: str
    result: dict[str, Any]
    error: str
    created_at: datetime
    finished_at: datetime | None


def visible_jobs(by: Actor) -> QuerySet[Job]:
    """Researchers see the project's jobs; others, those that they started."""
    jobs = Job.objects.filter(project=by.project).order_by("-pk")
    return jobs if by.holds("researcher") else jobs.filter(member=by.member)


def statuses(by: Actor, jobs: list[Job]) -> list[JobStatus]:
    others = [job for job in jobs if by.member and job.member_id != by.member.pk]
    # Another member's job may report counts of labels, so a blind member gets only its link. The page
    # behind the link does its own blinding.
    withheld = others if others and blinding.blind_note_ids(by) else []
    return [_status(by, job, is_withheld=job in withheld) for job in jobs]


def _job_in_the_way(job: Job) -> Job | None:
    running = Job.on_workers().filter(parent=None).exclude(queue="").order_by("pk")
    return (running if job.queue == ANY_QUEUE else running.filter(queue=job.queue)).first()


def _why_it_waits(by: Actor, job: Job) -> str:
    running = _job_in_the_way(job)
    if job.interruptions and job.interruptions == job.attempts and not running:
        return "Interrupted. It will start again shortly."
    is_paused = job.attempts > job.interruptions
    words = "Paused for other work, and will carry on by itself" if is_paused else "Waiting for its turn"
    if running is None:
        return f"{words}."
    if visible_jobs(by).filter(pk=running.pk).exists():
        words += f": the worker is busy with “{running.title}”."
    else:
        words += ": the worker is busy with someone else's job."
    ahead = Job.objects.filter(queue=job.queue, state=Job.State.WAITING, attempts=0, pk__lt=job.pk).count()
    return f"{words} Jobs ahead of this one: {ahead:,} more." if ahead else words


def _status(by: Actor, job: Job, *, is_withheld: bool) -> JobStatus:
    result, step, error = job.result, job.step, job.error
    if is_withheld:
        result, step = {key: result[key] for key in result.keys() & {"url"}}, ""
        error = error and "It failed. The reason is hidden while you have notes to annotate blind."
    is_paused = (
        job.awaits_chunks and _job_in_the_way(job) and not Job.on_workers().filter(parent=job).exists()
    )
    if job.state == Job.State.WAITING or is_paused:
        message = _why_it_waits(by, job)
    elif job.state == Job.State.RUNNING:
        message = "Stopping…" if job.cancel_requested else step or "Working…"
    elif job.state == Job.State.CANCELLED:
        message = "Cancelled."
    else:
        message = error or result.get("message") or "Done."
    return JobStatus(
        id=job.pk,
        kind=job.kind,
        title=job.title,
        state=job.state,
        is_over=job.is_over,
        progress=job.progress,
        step=step,
        message=message,
        result=result,
        error=error,
        created_at=job.created_at,
        finished_at=job.finished_at,
    )
