"""ROC, precision-recall, calibration and learning curves as SVG.

Written directly, with presentation attributes only: pages allow no inline style, and the web process
stays free of matplotlib.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

Point = Sequence[float]

WIDTH, LEFT, RIGHT, TOP, BOTTOM, LEGEND_LINE = 440, 56, 420, 34, 314, 18
INK, MUTED, GRID = "#1c2530", "#566270", "#d9dee4"
# Told apart by their dashes too, for print and for colour-blind readers.
COLOURS = ("#1f5a8c", "#c4500a", "#1b6b40", "#8a3d8f", "#7a5200", "#a5271f", "#137c86")
DASHES = ("none", "7 3", "2 3", "9 3 2 3", "13 4")
GUIDE = f'stroke="{MUTED}" stroke-dasharray="3 4"'
FIFTHS = (0, 0.2, 0.4, 0.6, 0.8, 1)
LONGEST_LEGEND = 48

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class _Chart:
    def __init__(
        self,
        title: str,
        names: tuple[str, str],
        x_ticks: Sequence[float] = FIFTHS,
        y_ticks: Sequence[float] = FIFTHS,
        scale: Callable[[float], float] = float,
    ) -> None:
        self._title, self._scale, self._series = title, scale, 0
        self._x_range, self._y_range = (scale(x_ticks[0]), scale(x_ticks[-1])), (y_ticks[0], y_ticks[-1])
        self._parts = [_text(LEFT, 20, title, 'font-weight="600" font-size="14"')]
        labelled = math.inf
        for tick in reversed(x_ticks):
            self.line([(tick, y_ticks[0]), (tick, y_ticks[-1])], f'stroke="{GRID}"')
            if labelled - self._x(tick) >= 38:
                labelled = self._x(tick)
                self._parts.append(_text(labelled, BOTTOM + 16, f"{tick:,g}", 'text-anchor="middle"'))
        for tick in y_ticks:
            self._parts.append(f'<path d="M{LEFT} {self._y(tick):.1f}H{RIGHT}" stroke="{GRID}"/>')
            self._parts.append(_text(LEFT - 7, self._y(tick) + 4, f"{tick:g}", 'text-anchor="end"'))
        self._parts.append(_text((LEFT + RIGHT) / 2, BOTTOM + 35, names[0], 'text-anchor="middle"'))
        self._parts.append(
            _text(-(TOP + BOTTOM) / 2, 15, names[1], 'text-anchor="middle" transform="rotate(-90)"')
        )

    def _x(self, value: float) -> float:
        low, high = self._x_range
        return LEFT + (RIGHT - LEFT) * ((self._scale(value) - low) / (high - low) if high > low else 0.5)

    def _y(self, value: float) -> float:
        low, high = self._y_range
        return BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low)

    def _coordinates(self, points: Sequence[Point]) -> str:
        return " ".join(f"{self._x(point[0]):.1f},{self._y(point[1]):.1f}" for point in points)

    def line(self, points: Sequence[Point], look: str = GUIDE) -> None:
        self._parts.append(f'<polyline points="{self._coordinates(points)}" fill="none" {look}/>')

    def level(self, height: float, words: str) -> None:
        self._parts.append(f'<path d="M{LEFT} {self._y(height):.1f}H{RIGHT}" {GUIDE}/>')
        self._parts.append(_text(LEFT + 4, self._y(height) + 12, words, f'fill="{MUTED}" font-size="11"'))

    def series(
        self,
        name: str,
        detail: str,
        points: Sequence[Point],
        radii: Sequence[float] = (),
        band: Sequence[Point] = (),
    ) -> None:
        colour = COLOURS[self._series % len(COLOURS)]
        look = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{DASHES[self._series % len(DASHES)]}"'
        if band:
            self._parts.append(
                f'<polygon points="{self._coordinates(band)}" fill="{colour}" fill-opacity="0.13"/>'
            )
        self.line(points, f'{look} stroke-linejoin="round"')
        self._parts += [
            f'<circle cx="{self._x(x):.1f}" cy="{self._y(y):.1f}" r="{radius:.1f}" fill="{colour}"/>'
            for (x, y, *_), radius in zip(points, radii, strict=False)
        ]
        row = BOTTOM + 58 + LEGEND_LINE * self._series
        room = LONGEST_LEGEND - len(detail)
        name = name if len(name) <= room else f"{name[: room - 1]}…"
        self._parts.append(f'<path d="M{LEFT} {row - 4}h28" {look}/>')
        self._parts.append(_text(LEFT + 36, row, f"{name} ({detail})" if detail else name))
        self._series += 1

    def svg(self, if_empty: str) -> str:
        if not self._series:
            self._parts.append(
                _text((LEFT + RIGHT) / 2, (TOP + BOTTOM) / 2, if_empty, 'text-anchor="middle"')
            )
        height = BOTTOM + 50 + LEGEND_LINE * self._series
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
            f'height="{height}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="{INK}">'
            f'<title>{self._title}</title><rect width="100%" height="100%" fill="#fff"/>'
            f"{''.join(self._parts)}</svg>"
        )


def _text(x: float, y: float, words: str, look: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {look}>{escape(_NOT_XML.sub(" ", words))}</text>'


_NEEDS_BOTH = "This needs items with and without an answer."


def _drawn(scores: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Of two answers, the curves of one only mirror those of the other."""
    sought = scores.get("sought")
    return [answer for answer in scores["answers"] if answer["roc"] and sought in (None, answer["answer"])]


def roc(scores: Mapping[str, Any]) -> str:
    chart = _Chart("ROC curve", ("False positive rate (1 − specificity)", "Recall (sensitivity)"))
    chart.line([(0, 0), (1, 1)])
    for answer in _drawn(scores):
        chart.series(
            answer["answer"], f"AUC {answer['auc']['value']:.3f}, n = {answer['positives']:,}", answer["roc"]
        )
    return chart.svg(_NEEDS_BOTH)


def precision_recall(scores: Mapping[str, Any]) -> str:
    chart = _Chart("Precision and recall", ("Recall (sensitivity)", "Precision"))
    for answer in _drawn(scores):
        # In steps: a straight line between two points promises precision that no threshold gives.
        steps, reached = [], 0.0
        for recall, precision in answer["precision_recall"]:
            steps += [(reached, precision), (recall, precision)]
            reached = recall
        chart.series(answer["answer"], f"n = {answer['positives']:,}", steps)
    return chart.svg(_NEEDS_BOTH)


def calibration(scores: Mapping[str, Any]) -> str:
    chart = _Chart(
        "Calibration", ("Predicted probability (larger dots hold more items)", "Share with the answer")
    )
    chart.line([(0, 0), (1, 1)])
    for answer in _drawn(scores):
        radii = [2 + 6 * math.sqrt(items / scores["items"]) for _, _, items in answer["calibration"]]
        chart.series(answer["answer"], f"n = {answer['positives']:,}", answer["calibration"], radii)
    return chart.svg(_NEEDS_BOTH)


def learning_curve(summaries: Mapping[str, Mapping[str, Any]]) -> str:
    """A line for each named summary, in a band that holds the middle 95% of its draws."""
    curves = {
        name: [p for p in summary["points"] if p["auc"] is not None] for name, summary in summaries.items()
    }
    points = [point for curve in curves.values() for point in curve]
    goals = sorted({goal["auc"] for summary in summaries.values() for goal in summary["goals"]})
    lowest = min([0.9, *goals, *(point["low"] or point["auc"] for point in points)])
    step = 2 if lowest >= 0.86 else 5 if lowest >= 0.65 else 10
    y_ticks = [percent / 100 for percent in range(int(lowest * 100 // step * step), 101, step)]
    sizes = sorted({point["size"] for point in points}) or [10, 100, 1000]
    chart = _Chart("Learning curve", ("Training items (log scale)", "Weighted AUC"), sizes, y_ticks, math.log)
    for goal in goals:
        chart.level(goal, f"Goal {goal:g}")
    for name, curve in curves.items():
        spread = [point for point in curve if point["low"] is not None]
        band = [(p["size"], p["low"]) for p in spread] + [(p["size"], p["high"]) for p in reversed(spread)]
        if curve:
            chart.series(name, "", [(point["size"], point["auc"]) for point in curve], [3] * len(curve), band)
    return chart.svg("No draw has a score yet.")
