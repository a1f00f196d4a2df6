"""Agreement over time, for the dashboard."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Max

from annotation.actor import Actor
from annotation.agreement.results import Estimate
from annotation.models import Batch, Purpose
from annotation.reports.selection import Selection, load_study, visible_work

# Fewer items than this give a point that is mostly noise.
_FEWEST_ITEMS = 20


class Point(NamedTuple):
    # When the last of its items was submitted.
    day: datetime
    items: int
    guideline: str
    # The mean over fine labels, or else over questions.
    estimate: Estimate
    measure: str
    is_pilot: bool


def agreement_over_time(by: Actor, points: int = 12) -> list[Point]:
    """Blind work in the order in which it was finished, in equal runs. Pilots have runs of their own."""
    from annotation.agreement.analysis import Analysis
    from annotation.agreement.intervals import Bootstrap

    work = visible_work(by).filter(purpose=Purpose.BLIND, independent__isnull=False)
    # A top-up comes later, and would move its items past the guideline that they were done under.
    work = work.filter(entry__batch__asks_about=[])
    finished = dict(work.values_list("item_id").annotate(Max("independent__created_at")))
    pilots = by.project.batches.filter(use=Batch.Use.PILOT, asks_about=[]).values_list("pk", flat=True)
    found = []
    for batch in (*pilots, None):
        study = load_study(by, Selection(batch, blind_only=True), with_text=False)
        items = sorted(
            (each for each in study.shared if each.key in finished), key=lambda each: finished[each.key]
        )
        runs = min(points, -(-len(items) // _FEWEST_ITEMS))
        for run in range(runs):
            some = items[len(items) * run // runs : len(items) * (run + 1) // runs]
            level = Analysis(study.scheme, some, Bootstrap(draws=500)).headline
            averages = [level.lead.averages.get(group) for group in ("fine labels", "questions")]
            estimates = [each.mean for each in averages if each] + list(
                map(level.headline, level.lead.labels)
            )
            if estimates:
                estimate = next((each for each in estimates if each.value is not None), estimates[0])
                day, guideline = finished[some[-1].key], some[-1].groups["guideline version"]
                found.append(Point(day, len(some), guideline, estimate, level.measure, batch is not None))
    return sorted(found, key=lambda point: point.day)
