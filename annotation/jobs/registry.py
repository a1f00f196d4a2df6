"""The kinds of job. A feature's `jobs.py` declares one with `@job_kind`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from django.conf import settings

from annotation.access.actor import Actor

# Two queues, so that training never holds up an import.
Queue = Literal["data", "models"]
Result = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """What a job function is given. A job can run again after a crash, so it must be safe to repeat."""

    job_id: int
    by: Actor
    parameters: dict[str, Any]
    # Takes the share done and a few words on the step, and raises if the job was cancelled.
    # It is cheap to call often.
    progress: Callable[[float, str], None]
    # Called once the job is recorded as done: the place to delete what a second run would need.
    when_done: list[Callable[[], object]] = field(default_factory=list)


class MakeWay(Exception):
    """Raised by a job that can resume, to go to the back of its queue."""


JobFunction = Callable[[Run], Result]


@dataclass(frozen=True)
class JobKind:
    function: JobFunction
    queue: Queue
    # Run in a process of its own, which gives TensorFlow's memory back when it ends.
    isolated: bool


_kinds: dict[str, JobKind] = {}
# Their `jobs.py` shows jobs, and declares none.
_INTERFACES = ("views", "api", "urls")


def job_kind(
    name: str, *, queue: Queue = "data", isolated: bool = False
) -> Callable[[JobFunction], JobFunction]:
    def register(function: JobFunction) -> JobFunction:
        _kinds[name] = JobKind(function, queue, isolated)
        return function

    return register


def kind_named(name: str) -> JobKind:
    _import_job_modules()
    return _kinds[name]


@cache
def _import_job_modules() -> None:
    for package in settings.JOB_PACKAGES:
        for folder in import_module(package).__path__:
            for file in sorted(Path(folder).glob("*/jobs.py")):
                if file.parent.name not in _INTERFACES:
                    import_module(f"{package}.{file.parent.name}.jobs")
