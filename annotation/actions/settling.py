"""Resolving what needs no adjudicator, and queueing the rest for one."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from itertools import combinations

from django.utils import timezone

from annotation.actor import Actor
from annotation.models import Assignment, Entry, How, Item, Purpose, Resolution
from annotation.signals import items_resolved
from annotation.text.combining import overlay, restricted, substance
from annotation.text.markup import Markup
from annotation.writing import write

_SETTLED_FIELDS = ["state", "how", "body", "resolved_at", "guideline_version"]


@write()
def settle(*, by: Actor, item_ids: Collection[int]) -> None:
    """Bring these items' resolutions up to date. Call it after any change to their work, 500 at most."""
    items = list(
        Item.objects.filter(pk__in=item_ids)
        .select_for_update(of=["self"], no_key=True)
        .select_related("note")
        .order_by("pk")
    )
    known = {row.item_id: row for row in Resolution.objects.filter(item_id__in=item_ids)}
    work: dict[int, list[Assignment]] = defaultdict(list)
    for assignment in counted_work(item_ids):
        work[assignment.item_id].append(assignment)
    unfinished = _unfinished(item_ids)

    rows = []
    for item in items:
        row = known.get(item.pk) or Resolution(project=by.project, item=item)
        views = undecided_views(row, work[item.pk])
        if not views and row.decided is None:
            continue
        before = (row.state, row.how, row.body)
        _judge(row, list(views.values()), item.note.text, waiting=item.pk in unfinished)
        if before != (row.state, row.how, row.body):
            row.resolved_at = timezone.now() if row.state == Resolution.State.RESOLVED else None
            row.guideline_version_id = by.project.guideline_version_id
            rows.append(row)
    Resolution.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["item"], update_fields=_SETTLED_FIELDS
    )
    if resolved := [row.item_id for row in rows if row.state == Resolution.State.RESOLVED]:
        items_resolved.send(Resolution, by=by, item_ids=resolved)


@write()
def import_resolved(*, by: Actor, markup_by_item: Mapping[int, Markup]) -> None:
    """Take markup resolved elsewhere. It stands over imported work on the same labels."""
    by.require("researcher")
    known = {row.item_id: row for row in Resolution.objects.filter(item_id__in=markup_by_item)}
    rows = []
    for item_id, markup in markup_by_item.items():
        row = known.get(item_id) or Resolution(
            project=by.project, item_id=item_id, state=Resolution.State.WAITING
        )
        row.decided = overlay(Markup.from_json(row.decided or {}), markup).to_json()
        row.decided_how = How.IMPORTED
        rows.append(row)
    Resolution.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["item"], update_fields=["decided", "decided_how"]
    )
    settle(by=by, item_ids=list(markup_by_item))


def counted_work(item_ids: Collection[int]) -> list[Assignment]:
    """The submitted work that gold is made from, oldest first."""
    submitted = Assignment.objects.filter(item_id__in=item_ids, state=Assignment.State.SUBMITTED)
    return list(
        submitted.exclude(purpose=Purpose.PRACTICE)
        .select_related("latest")
        .defer("draft")
        .order_by("latest_id")
    )


def undecided_views(resolution: Resolution, work: Sequence[Assignment]) -> dict[int, Markup]:
    """Each member's markup that no decision has taken in yet, by member id."""
    decided = Markup.from_json(resolution.decided or {})
    views: dict[int, Markup] = {}
    for assignment in work:
        if assignment.latest is None or assignment.latest_id in resolution.decided_submissions:
            continue
        markup = assignment.latest.markup
        if assignment.purpose == Purpose.IMPORTED and resolution.decided_how == How.IMPORTED:
            markup = restricted(markup, set(markup.reviewed).difference(decided.reviewed))
            if not markup.reviewed:
                continue
        views[assignment.member_id] = overlay(views.get(assignment.member_id, Markup()), markup)
    return views


def _unfinished(item_ids: Collection[int]) -> set[int]:
    entries = Entry.objects.filter(item_id__in=item_ids, batch__closed_at=None).exclude(
        batch__purpose=Purpose.PRACTICE
    )
    vacant = entries.filter(vacancies__gt=0).values_list("item_id", flat=True)
    held = entries.filter(assignments__state=Assignment.State.OPEN).values_list("item_id", flat=True)
    return set(vacant.union(held))


def _judge(row: Resolution, views: list[Markup], text: str, *, waiting: bool) -> None:
    decided = [] if row.decided is None else [Markup.from_json(row.decided)]
    # Two people who agree on a second look overrule an earlier ruling; one alone, or against imported
    # gold, they go to the adjudicator.
    parties = views if len(views) > 1 and row.decided_how != How.IMPORTED else decided + views
    if waiting and (views or not decided):
        row.state, row.how, row.body = Resolution.State.WAITING, "", {}
    elif not all(_agree(first, second, text) for first, second in combinations(parties, 2)):
        row.state, row.how, row.body = Resolution.State.DISPUTED, "", {}
    else:
        row.state = Resolution.State.RESOLVED
        row.how = row.decided_how or (How.UNANIMOUS if len(views) > 1 else How.SINGLE)
        row.body = reduce(overlay, decided + views).to_json()


def _agree(first: Markup, second: Markup, text: str) -> bool:
    shared = set(first.reviewed).intersection(second.reviewed)
    return substance(restricted(first, shared), text) == substance(restricted(second, shared), text)
