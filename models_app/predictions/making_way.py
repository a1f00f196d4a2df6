"""Long jobs that can resume give their worker up between steps, so that quick ones do not wait for hours."""

from typing import cast

from annotation.jobs.registry import MakeWay, Queue
from annotation.models import Job

HELPERS = {"models": "help", "data": "help_between_imports"}
# These never make way for each other, or they would do little but take turns.
_PATIENT_KINDS = ("tune", "curve", *HELPERS.values())


def make_way_if_wanted(job: Job) -> None:
    """Call it once a step is stored, so that each turn gets something done."""
    # Training may take longer than applying does, so applying makes way only on the queue that it borrowed.
    if not job.queue or (job.kind, job.queue) == ("apply", "models"):
        return
    waiting = Job.objects.filter(queue=job.queue, state=Job.State.WAITING)
    if waiting.exclude(kind__in=(job.kind, *_PATIENT_KINDS)).exists():
        raise MakeWay


def queue_for_applying(version_id: int) -> Queue:
    """Applying needs no TensorFlow, so the worker for imports can do it while the other one trains."""
    unfinished = Job.objects.filter(state__in=(Job.State.WAITING, Job.State.RUNNING)).exclude(queue="")
    # Behind an earlier run, whose table of patients must not overwrite the newer one.
    if earlier := unfinished.filter(kind="apply", parameters__version=version_id).first():
        return cast(Queue, earlier.queue)
    is_held = unfinished.filter(queue="models").exclude(kind__in=("apply", HELPERS["models"])).exists()
    return "data" if is_held else "models"
