import os
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings

from annotation.database.locking import locked
from annotation.jobs.registry import QUEUES
from annotation.management.base import GoldnoteCommand
from goldnote.celery import app
from goldnote.logs import capture_everything


class Command(GoldnoteCommand):
    help = "Run one Celery worker alone, as in a container."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=QUEUES, help="imports and exports, or models")

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        capture_everything()
        # Django's checks would load every view into the worker. Celery's warning against running as root is
        # about pickle, which we do not use.
        os.environ |= {"CELERY_SKIP_CHECKS": "1", "C_FORCE_ROOT": "1"}
        if settings.CELERY_BROKER_URL.startswith("sqla"):
            from kombu.transport.sqlalchemy import Transport
            from sqlalchemy.exc import IntegrityError

            # This transport rejects `polling_interval` as an option, and its default is a whole second.
            Transport.polling_interval = 0.25
            # Two workers on a new file would both try to make its tables.
            with (
                locked(settings.HOME / "broker.lock"),
                # A request that sends a job may create the queue at the same moment.
                suppress(IntegrityError),
                app.connection_for_write() as broker,
            ):
                broker.SimpleQueue(queue).close()
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        # The solo pool needs no fork, which Windows lacks.
        app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={queue}", *alone])
