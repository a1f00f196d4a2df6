import logging
import os
import sys
import tempfile
from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces, PyRuntimes
from granian.log import LogLevels

from annotation.management.base import GoldnoteCommand
from goldnote.logs import capture_everything
from goldnote.serving.address import add_address_options, free_address
from goldnote.serving.wsgi import load_application

logger = logging.getLogger(__name__)

_MOST_PROCESSES = 4
# A slow transfer holds a thread. Each thread has a database connection, and PostgreSQL allows 100 by default.
_MOST_THREADS = 64


class Command(GoldnoteCommand):
    help = "Run the web server alone, as in a container."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        capture_everything()
        host, port = free_address(host, port)
        logger.info("Serving on %s, port %s", host, port)
        loader = partial(load_application, os.getpid(), tempfile.gettempdir())
        processes = min(len(os.sched_getaffinity(0)), _MOST_PROCESSES) if sys.platform == "linux" else 1
        Granian(
            "goldnote",
            address=host,
            port=port,
            interface=Interfaces.RSGI,
            py_runtime=PyRuntimes.threading,
            websockets=False,
            http=HTTPModes.http1,
            workers=processes,
            blocking_threads=_MOST_THREADS // processes,
            blocking_threads_idle_timeout=600,
            workers_kill_timeout=3,
            log_level=LogLevels.error,
            log_dictconfig=settings.LOGGING,
        ).serve(target_loader=loader, wrap_loader=False)
