"""Keeping the search index up with the notes."""

from annotation.access.actor import Actor
from annotation.corpus import index
from annotation.database.transactions import write
from annotation.jobs.actions import start_job
from annotation.models import Job

# This many notes are indexed in well under a second, so nobody need wait for a worker.
FEW = 2_000


def catch_up(by: Actor) -> Job | None:
    """Index a small backlog now. For a large one, give the job that is working through it."""
    if job := index_in_background(by):
        return job
    while index.index_some():
        pass
    return None


def index_in_background(by: Actor) -> Job | None:
    if index.backlog(FEW + 1) <= FEW:
        return None
    with write():
        under_way = by.project.jobs.filter(kind="index", state__in=Job.UNFINISHED)
        return under_way.first() or start_job(
            by=by, kind="index", title="Index notes for search", parameters={}
        )
