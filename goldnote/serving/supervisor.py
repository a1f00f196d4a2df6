"""`serve`: the scheduler, and a web server and two workers that are each restarted if they exit."""

import logging
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import Q

from annotation.errors import UserError
from annotation.jobs import processes
from annotation.jobs.recovery import recover
from annotation.models import Job
from goldnote.logs import capture_everything
from goldnote.serving.address import free_address, url_of
from goldnote.serving.scheduler import run_scheduler

logger = logging.getLogger(__name__)

# The delay stops a process that cannot start from being restarted in a tight loop.
_RESTART_SECONDS = 2
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@dataclass
class _Child:
    arguments: tuple[str, ...]
    process: subprocess.Popen[bytes] | None = None
    started_at: float = -_RESTART_SECONDS

    def keep_running(self) -> None:
        if self.process and self.process.poll() is not None:
            logger.warning("`%s` exited with %s", " ".join(self.arguments), self.process.returncode)
            _stop(self)
        if self.process is None and time.monotonic() - self.started_at >= _RESTART_SECONDS:
            self.process, self.started_at = processes.spawn(*self.arguments), time.monotonic()


def _stop(*children: _Child) -> None:
    """All are killed before anything is written, because one of them may hold the write lock."""
    theirs = Q(pk=None)
    for child in children:
        if child.process:
            processes.kill(child.process)
            theirs |= Q(worker__startswith=processes.name_of(child.process.pid))
            child.process = None
    # The scheduler would find these too, but only after they had missed several heartbeats.
    jobs = Job.on_workers().filter(theirs).exclude(queue="")
    with suppress(DatabaseError):
        if jobs.exists():
            recover(jobs)
    connection.close()


def serve(*, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Run until Ctrl-C. `announce` is given the address, once the server answers there."""
    _, port = free_address(host, port)
    capture_everything()
    web = _Child(("web", "--host", host, "--port", str(port)))
    workers = [_Child(("worker", "data")), _Child(("worker", "models"))]
    signals: list[int] = []
    for name in _STOP_SIGNALS:
        # A signal that is ignored, as under nohup, stays so.
        if (number := getattr(signal, name, None)) and (
            name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN
        ):
            signal.signal(number, lambda received, _frame: signals.append(received))
    try:
        web.keep_running()
        while not signals and not _answers(url_of(host, port)):
            if web.process and web.process.poll() is not None:
                raise UserError(f"The web server did not start. Its log is in {settings.LOG_FOLDER}.")
            time.sleep(0.05)
        if not signals:
            announce(settings.PUBLIC_URL or url_of(host, port))
            threading.Thread(target=run_scheduler, daemon=True).start()
        connection.close()
        while not signals:
            for child in (web, *workers):
                child.keep_running()
            time.sleep(0.2)
    finally:
        _stop(web, *workers)


def _answers(url: str) -> bool:
    """The port opens before the application is loaded, so only an answer shows that the server is ready."""
    try:
        with closing(HTTPConnection(url.removeprefix("http://"), timeout=1)) as server:
            server.request("GET", "/health/live/", headers={"Host": "localhost"})
            server.getresponse()
    except (OSError, HTTPException):
        return False
    return True
