"""Asking for the job that clears erased text from the database's files and the data folder."""

from annotation.actions.jobs import start_job
from annotation.actor import Actor
from annotation.models import Job
from annotation.writing import write


@write()
def start_scrubbing(*, by: Actor) -> Job:
    waiting = by.project.jobs.filter(kind="scrub", state=Job.State.WAITING).first()
    return waiting or start_job(
        by=by, kind="scrub", title="Clear erased text from the database", parameters={}
    )
