"""Logs as JSON lines that cannot hold note text or a one-time link.

An exception's message can quote a note, and an address can hold a token. So an exception is logged
as its type and frames, a request as its route, and a library's message without its arguments.
"""

import json
import logging
import os
import sys
import threading
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from goldnote import OWN_APPS

_CODES = ("sqlite_errorname", "sqlstate", "errno")
# These pass values as arguments, so their bare templates are safe.
_TEMPLATED = ("celery", "kombu", "django.request", "django.security.csrf")


class JsonFormatter(logging.Formatter):
    def __init__(self, *, with_messages: bool = False) -> None:
        super().__init__()
        self.with_messages = with_messages

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "process": record.process,
            "logger": record.name,
            "message": self._message(record),
        }
        if request := getattr(record, "request", None):
            match = getattr(request, "resolver_match", None)
            line |= {"route": match.route if match else None, "status": getattr(record, "status_code", None)}
        if record.exc_info and record.exc_info[1]:
            line["errors"] = self._errors(record.exc_info[1])
        return json.dumps(line)

    def _message(self, record: logging.LogRecord) -> str:
        if self.with_messages or record.name.startswith(OWN_APPS):
            return record.getMessage()
        if record.name == "django.security.DisallowedHost":
            return "A request named an unknown host. Set GOLDNOTE_URL to the address that people use."
        if record.name == "django.request":
            return "A request failed"
        if record.name.startswith(_TEMPLATED) and record.args:
            return str(record.msg)
        return f"A message from {record.filename}:{record.lineno}, withheld as it could quote a note"

    def _errors(self, error: BaseException | None) -> list[dict[str, Any]]:
        """The error and its causes."""
        errors: list[dict[str, Any]] = []
        while error and len(errors) < 5:
            frames = [
                f"{frame.f_code.co_filename}:{number} {frame.f_code.co_name}"
                for frame, number in traceback.walk_tb(error.__traceback__)
            ]
            code = next(filter(None, (getattr(error, name, None) for name in _CODES)), None)
            errors.append({"type": type(error).__name__, "code": code, "frames": frames[-20:]})
            if self.with_messages:
                errors[-1]["message"] = str(error)
            error = error.__cause__ or error.__context__
        return errors


class DailyFile(logging.Handler):
    """A file a day. Every process appends to it, so none may hold it open or rename it."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def emit(self, record: logging.LogRecord) -> None:
        # A full disk must not fail the work too. Standard error still gets the record.
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            with (self.folder / f"{datetime.now(UTC):%Y-%m-%d}.jsonl").open("a", encoding="utf-8") as file:
                file.write(self.format(record) + "\n")


def configuration(folder: Path, *, level: str, with_messages: bool) -> dict[str, Any]:
    # Python would print a failed record's arguments.
    logging.raiseExceptions = False
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter, "with_messages": with_messages}},
        "handlers": {
            "stderr": {"class": "logging.StreamHandler", "formatter": "json", "level": level},
            "file": {"()": DailyFile, "folder": folder, "formatter": "json"},
        },
        "root": {"handlers": ["stderr", "file"], "level": "WARNING"},
        "loggers": {
            **{name: {"level": "INFO"} for name in OWN_APPS},
            "django": {"handlers": [], "level": "WARNING"},
            # A refused request is an everyday event.
            "django.request": {"level": "ERROR"},
            "py.warnings": {"handlers": ["file"], "propagate": False},
        },
    }


def capture_everything() -> None:
    """In a server's processes standard error is a log too, so crashes and warnings take the same care."""
    logger = logging.getLogger(__name__)
    logging.captureWarnings(True)
    sys.excepthook = lambda _type, error, _frames: logger.critical("A process crashed", exc_info=error)
    threading.excepthook = lambda crash: logger.critical("A thread crashed", exc_info=crash.exc_value)
    sys.unraisablehook = lambda crash: logger.error("A clean-up failed", exc_info=crash.exc_value)


def discard_raw_output() -> None:
    """TensorFlow's C++ writes past Python's logging. It looks like an error, and could quote a note."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, logging.StreamHandler):
            handler.setStream(os.fdopen(os.dup(sys.stderr.fileno()), "w"))
    with Path(os.devnull).open("w") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
