"""Ids that differ only by leading zeros, which is how one id looks after a spreadsheet has dropped them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from django.db.models import CharField, Count, F, Func, Max, Min, QuerySet, Value

from annotation.formats.records import TransferReport
from annotation.models import Note, Patient, Project

_LISTED = 10


@contextmanager
def pointing_out_similar_ids(project: Project, report: TransferReport) -> Iterator[None]:
    """Compares the ids that are added meanwhile with all of the project's. The database does the sorting."""
    last_patient, last_note = (model.objects.aggregate(pk=Max("pk"))["pk"] or 0 for model in (Patient, Note))
    yield
    _point_out(project.patients.filter(is_assumed=False), last_patient, "patient", report)
    _point_out(project.notes.all(), last_note, "note", report)


def _point_out(
    rows: QuerySet[Patient] | QuerySet[Note], after: int, noun: str, report: TransferReport
) -> None:
    if not (rows.filter(pk__gt=after).exists() and rows.filter(key__startswith="0").exists()):
        return
    groups = (
        rows.values(stem=Func(F("key"), Value("0"), function="LTRIM", output_field=CharField()))
        .annotate(count=Count("pk"), newest=Max("pk"), one=Min("key"), other=Max("key"))
        .filter(count__gt=1, newest__gt=after)
    )
    pairs = groups.order_by("stem").values_list("one", "other").iterator()
    if listed := [f"{one} and {other}" for one, other in islice(pairs, _LISTED)]:
        if more := sum(1 for _ in pairs):
            listed.append(f"{more:,} more")
        report.notice(
            f"These {noun} ids differ only by leading zeros, and are kept as different {noun}s: "
            f"{'; '.join(listed)}. "
            "If a spreadsheet dropped the zeros, export that column as text, and import it again."
        )
