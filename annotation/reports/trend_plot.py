"""Where to draw agreement over time, with the guideline's versions marked."""

from collections.abc import Sequence
from datetime import datetime
from math import floor
from typing import Any

from annotation.reports.trend import Point

LEFT, RIGHT, TOP, BOTTOM = 40, 790, 28, 222
_FRAME = {"width": 800, "height": 250, "left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM}


def plot(points: Sequence[Point], versions: Sequence[tuple[int, datetime]]) -> dict[str, Any] | None:
    """Runs of items are evenly spaced, since work comes in bursts. An undefined value leaves a gap."""
    values = [point.estimate.value for point in points if point.estimate.value is not None]
    if not values:
        return None
    lowest = floor(min(0, *values) * 5) / 5
    step = (RIGHT - LEFT) / len(points)

    def height(value: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * (min(max(value, lowest), 1) - lowest) / (1 - lowest))

    dots, path, pen = [], "", "M"
    for place, point in enumerate(points):
        x, value, interval = round(LEFT + step * (place + 0.5)), point.estimate.value, point.estimate.ci
        y = None if value is None else height(value)
        dots.append({"x": x, "y": y, "ends": [height(end) for end in interval or ()], "point": point})
        path += "" if y is None else f"{pen}{x} {y} "
        pen = "M" if y is None else "L"
    # A version is marked before the first run that ended under it; of several there, the newest.
    marks = {sum(point.day < since for point in points): number for number, since in versions}
    return {
        "frame": _FRAME,
        "grid": [(f"{fifth / 5:.1f}", height(fifth / 5)) for fifth in range(round(lowest * 5), 6)],
        "dots": dots,
        "path": path,
        "versions": [
            {"x": round(LEFT + step * place), "number": number, "is_last": place == len(points)}
            for place, number in marks.items()
        ],
    }
