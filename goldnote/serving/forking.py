"""Python runs one thread at a time, so the web server takes a process for each core."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any

from django.db import connections

from goldnote.serving.sharing import Shares

_MOST_PROCESSES = 4


def run_on_each_core(make_server: Callable[[], Any]) -> None:
    """Here and in forked copies. If one ends they all do, and whatever started this starts it again."""
    # Windows has no fork, and on macOS it is unsafe.
    if sys.platform != "linux" or (count := min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)) == 1:
        make_server().run()
        return
    shares = Shares(count)

    def serve(place: int) -> None:
        if parent := multiprocessing.parent_process():
            _exit_with(parent.sentinel)
        server = make_server()
        shares.join(server, place)
        server.run()

    connections.close_all()
    process = multiprocessing.get_context("fork").Process
    copies = [process(target=serve, args=[place], daemon=True) for place in range(1, count)]
    for copy in copies:
        copy.start()
    _exit_with(*(copy.sentinel for copy in copies))
    serve(0)


def _exit_with(*sentinels: int) -> None:
    def watch() -> None:
        wait(sentinels)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
