"""Sharing connections evenly between the web server's processes, which the system does not do."""

import mmap
import time
from typing import Any

_HEAD_START_SECONDS = 0.003


class Shares:
    """How many connections each process holds. Make it before forking."""

    def __init__(self, processes: int) -> None:
        self._held = memoryview(mmap.mmap(-1, 4 * processes)).cast("i")

    def join(self, server: Any, place: int) -> None:
        """From now on this waitress server gives a less busy one a head start to each new connection."""
        accept = server.handle_accept

        def accept_in_turn() -> None:
            self._held[place] = len(server.active_channels)
            if self._held[place] > min(self._held):
                time.sleep(_HEAD_START_SECONDS)
            accept()
            self._held[place] = len(server.active_channels)

        server.handle_accept = accept_in_turn
