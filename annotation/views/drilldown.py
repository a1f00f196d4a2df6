"""The notes behind a count, in a report or a datasheet."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.documents.blocks import Drilldown
from annotation.errors import Conflict
from annotation.models import GoldSet, Item
from annotation.views.base import page

PER_PAGE = 50


def notes_behind(
    request: HttpRequest, by: Actor, count: Drilldown | None, gold_set: GoldSet | None = None
) -> HttpResponse:
    """With a gold set, each note opens as it was frozen."""
    if count is None:
        raise Conflict("That count is no longer in the report. Go back, and reload the page.")
    shown = Paginator(sorted(set(count.items())), PER_PAGE).get_page(request.GET.get("page"))
    rows = Item.objects.filter(project=by.project, pk__in=list(shown)).order_by("pk")
    # Even a list that shows no markup says whether each item's annotators agreed.
    items = blinding.show(
        by,
        rows.select_related("note__patient", "resolution").defer("note__text"),
        "listed notes behind a count",
        markup=count.tells_markup,
        frozen_in=gold_set,
        count_as="notes",
    )
    context = {"title": count.title, "shown": shown, "items": items, "gold_set": gold_set}
    return page(request, by, "reports/behind.html", context)
