import logging

from celery import current_app
from django.db import transaction

from annotation.jobs.registry import ANY_QUEUE, QUEUES
from annotation.models import Job

logger = logging.getLogger(__name__)


def send(job: Job) -> None:
    """Tell a worker about the job, once the transaction has been committed."""

    def publish() -> None:
        try:
            for queue in QUEUES if job.queue == ANY_QUEUE else [job.queue]:
                current_app.send_task("goldnote.run_job", [job.pk], queue=queue)
        except Exception as error:
            logger.warning("Job %s will be sent again: the broker gave %s", job.pk, type(error).__name__)

    transaction.on_commit(publish)
