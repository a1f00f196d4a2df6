"""Whether each part of a running Goldnote is doing its job."""

import shutil
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError
from django.utils import timezone

from annotation.jobs.registry import ANY_QUEUE
from annotation.models import Job
from goldnote.celery import app

_LOW_DISK_BYTES = 200 * 2**20
_LONGEST_WAIT = timedelta(minutes=2)


def check_all() -> dict[str, bool]:
    database = database_answers()
    return {
        "database": database,
        "broker": broker_answers(),
        "jobs": database and _jobs_are_moving(),
        "disk": shutil.disk_usage(settings.HOME).free > _LOW_DISK_BYTES,
    }


def database_answers() -> bool:
    try:
        Job.objects.exists()
    except DatabaseError:
        return False
    return True


def broker_answers() -> bool:
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception:
        return False
    return True


def _jobs_are_moving() -> bool:
    """False if a queue has had work for a while, and no sign of a worker."""
    lately = timezone.now() - _LONGEST_WAIT
    active = Job.on_workers().filter(heartbeat_at__gt=lately) | Job.with_chunks.filter(finished_at__gt=lately)
    served = set(active.values_list("queue", flat=True)) - {""}
    # A job for any queue does not say which worker has it, and any worker can serve the next.
    if ANY_QUEUE in served:
        return True
    overdue = Job.objects.filter(state__in=Job.UNFINISHED, created_at__lt=lately)
    return not overdue.exclude(queue__in=["", *served, *([ANY_QUEUE] if served else [])]).exists()
