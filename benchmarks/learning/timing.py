"""CPU time, which other work on the machine disturbs far less than time on the clock."""

import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def timed(work: Callable[[], Result], runs: int = 1) -> tuple[Result, float]:
    """The result, and the median CPU seconds of a run over all threads."""
    seconds = []
    for _ in range(runs):
        began = time.process_time()
        result = work()
        seconds.append(time.process_time() - began)
    return result, sorted(seconds)[runs // 2]
