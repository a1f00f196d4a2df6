"""Agreement over time, for the dashboard."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Max

from annotation.actor import Actor
from annotation.agreement.results import Estimate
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


def agreement_over_time(by: Actor, points: int = 12) -> list[Point]:
    """The shared items in the order in which they were finished, cut into equal runs."""
    from annotation.agreement.analysis import Analysis
    from annotation.agreement.intervals import Bootstrap

    study = load_study(by, Selection())
    work = visible_work(by).filter(independent__isnull=False)
    finished = dict(work.values_list("item_id").annotate(Max("independent__created_at")))
    items = sorted(
        (item for item in study.shared if item.key in finished), key=lambda item: finished[item.key]
    )
    runs = min(points, -(-len(items) // _FEWEST_ITEMS))
    found = []
    for run in range(runs):
        some = items[len(items) * run // runs : len(items) * (run + 1) // runs]
        level = Analysis(study.scheme, some, Bootstrap(draws=500)).headline
        averages = [level.lead.averages.get(group) for group in ("fine labels", "questions")]
        estimates = [each.mean for each in averages if each] + [
            level.headline(name) for name in level.lead.labels
        ]
        if estimates:
            estimate = next((each for each in estimates if each.value is not None), estimates[0])
            last = some[-1]
            found.append(
                Point(
                    finished[last.key], len(some), last.groups["guideline version"], estimate, level.measure
                )
            )
    return found
