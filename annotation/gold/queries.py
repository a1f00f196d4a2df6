"""Reading a project's gold sets, and the choices that the last one was frozen with."""

from django.db.models import Count, Q, QuerySet
from django.shortcuts import get_object_or_404

from annotation.access import identifiers
from annotation.access.actor import Actor
from annotation.gold.selection import Exclusions, excludable_batches
from annotation.gold.splits import DEFAULT_SPLIT, SPLITS
from annotation.models import GoldSet


def with_sizes(by: Actor) -> QuerySet[GoldSet]:
    sizes = {split: Count("items", filter=Q(items__split=split)) for split in SPLITS}
    gold_sets = by.project.gold_sets.select_related("scheme_version", "guideline_version")
    return gold_sets.annotate(**sizes).order_by("-pk")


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


def in_order(by: Actor, *gold_set_ids: int) -> list[GoldSet]:
    return [get_object_or_404(by.project.gold_sets, pk=pk) for pk in sorted(gold_set_ids)]


def note_ids_in(by: Actor, *gold_sets: GoldSet) -> dict[int, str]:
    """The id by which `by` may know each note."""
    notes = by.project.notes.filter(items__gold_items__gold_set__in=gold_sets)
    return dict(notes.values_list("pk", identifiers.note_id(by)))
