"""What a member is told about a job."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from annotation.access import blinding
from annotation.access.actor import Actor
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
    # What another's job says could count labels, so a blind member gets only its link, which guards itself.
    withheld = others if others and blinding.blind_note_ids(by) else []
    return [_status(by, job, is_withheld=job in withheld) for job in jobs]


def _why_it_waits(by: Actor, job: Job) -> str:
    others = Job.objects.filter(queue=job.queue).exclude(pk=job.pk).order_by("pk")
    running = others.filter(state=Job.State.RUNNING).first() if job.queue else None
    if job.attempts > job.pauses and not running:
        return "Interrupted. It will start again shortly."
    words = "Paused for quicker work, and will carry on by itself" if job.pauses else "Waiting for its turn"
    if running is None:
        return f"{words}."
    if visible_jobs(by).filter(pk=running.pk).exists():
        words += f": the worker is busy with “{running.title}”."
    else:
        words += ": the worker is busy with someone else's job."
    ahead = others.filter(state=Job.State.WAITING, attempts=0, pk__lt=job.pk).count()
    return f"{words} Jobs ahead of this one: {ahead:,} more." if ahead else words


def _status(by: Actor, job: Job, *, is_withheld: bool) -> JobStatus:
    result, step, error = job.result, job.step, job.error
    if is_withheld:
        result, step = {key: result[key] for key in result.keys() & {"url"}}, ""
        error = error and "It failed. The reason is hidden while you have notes to annotate blind."
    if job.state == Job.State.WAITING:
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
