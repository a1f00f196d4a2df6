"""Reading a project's gold sets, and the choices that the last one was frozen with."""

from django.db.models import Count, Q, QuerySet

from annotation.access.actor import Actor
from annotation.gold.selection import Exclusions, excludable_batches
from annotation.gold.splits import DEFAULT_SPLIT, SPLITS
from annotation.models import GoldSet


def with_sizes(by: Actor) -> QuerySet[GoldSet]:
    sizes = {split: Count("items", filter=Q(items__split=split)) for split in SPLITS}
    return (
        by.project.gold_sets.select_related("scheme_version", "guideline_version")
        .annotate(**sizes)
        .order_by("-pk")
    )


def last_split(by: Actor) -> str:
    """The last shares are offered again, since a split made by the wrong shares cannot be undone."""
    shares = by.project.gold_sets.order_by("pk").values_list("record__split", flat=True).last()
    return str(shares or DEFAULT_SPLIT)


def last_exclusions(by: Actor) -> Exclusions:
    """The next freezing starts from the last exclusions, so that they are not included by accident."""
    stored = by.project.gold_sets.order_by("pk").values_list("record__exclusions", flat=True).last()
    last = Exclusions.from_json(stored or {})
    remaining = excludable_batches(by).filter(name__in=last.batches).values_list("name", flat=True)
    return Exclusions(last.single_annotated, tuple(remaining))
