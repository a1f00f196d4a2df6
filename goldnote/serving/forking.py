"""Python runs one thread at a time, so the web server takes a process for each core."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import wait

from django.db import connections

_MOST_PROCESSES = 4


def run_on_each_core(serve: Callable[[], None]) -> None:
    """Here and in forked copies. If one ends they all do, and whatever started this starts it again."""
    # Windows has no fork, and on macOS it is unsafe.
    if sys.platform == "linux" and (cores := len(os.sched_getaffinity(0))) > 1:
        connections.close_all()
        process = multiprocessing.get_context("fork").Process
        copies = [
            process(target=_copy, args=[serve], daemon=True) for _ in range(min(cores, _MOST_PROCESSES) - 1)
        ]
        for copy in copies:
            copy.start()
        _exit_with(*(copy.sentinel for copy in copies))
    serve()


def _copy(serve: Callable[[], None]) -> None:
    if parent := multiprocessing.parent_process():
        _exit_with(parent.sentinel)
    serve()


def _exit_with(*sentinels: int) -> None:
    def watch() -> None:
        wait(sentinels)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
