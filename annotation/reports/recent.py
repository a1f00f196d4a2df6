"""The last studies that were read, kept for a few minutes so that a report's tabs and counts open at once."""

import threading

from annotation.access.actor import Actor
from annotation.agreement.analysis import Analysis
from annotation.reports.options import ReportOptions
from annotation.reports.report import StudyReport
from annotation.reports.selection import Selection, fingerprint, load_study, visible_work
from annotation.reports.study import Study

MANY_ASSIGNMENTS = 5000
_KEPT, _SECONDS = 2, 300
_recent: dict[str, tuple[Study, Analysis]] = {}
_lock = threading.Lock()


def is_slow(by: Actor, selection: Selection) -> bool:
    """Whether the report will take long enough that the reader should be told."""
    return visible_work(by).count() > MANY_ASSIGNMENTS and fingerprint(by, selection) not in _recent


def report_for(by: Actor, selection: Selection, options: ReportOptions) -> StudyReport:
    # The key covers what this reader may see now, so a kept report never outlasts a new blind assignment.
    key = fingerprint(by, selection)
    if found := _recent.get(key):
        return StudyReport(*found, options)
    report = StudyReport.of(load_study(by, selection), options)
    if fingerprint(by, selection) == key:
        with _lock:
            _recent[key] = report.study, report.analysis
            for old in list(_recent)[:-_KEPT]:
                _recent.pop(old, None)
        timer = threading.Timer(_SECONDS, _recent.pop, (key, None))
        timer.daemon = True
        timer.start()
    return report
