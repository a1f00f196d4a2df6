"""Asking for the job that clears erased text from the database's files and the data folder."""

from django.db.models import Max

from annotation.access.actor import Actor
from annotation.database.transactions import write
from annotation.jobs.actions import start_job
from annotation.models import Job


@write()
def start_scrubbing(*, by: Actor) -> Job:
    waiting = by.project.jobs.filter(kind="scrub", state=Job.State.WAITING).first()
    return waiting or start_job(
        by=by, kind="scrub", title="Clear erased text from the database", parameters={}
    )


def repeat_unfinished_scrubbing() -> None:
    """A scrub can fail, on a full disk for one, and the erased text then stays until another ends."""
    latest = Job.objects.filter(kind="scrub").values("project").annotate(last=Max("pk")).values("last")
    for job in list(Job.objects.filter(pk__in=latest, state__in=[Job.State.FAILED, Job.State.CANCELLED])):
        start_scrubbing(by=Actor(job.project))
