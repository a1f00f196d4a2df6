"""Gold sets: the list, freezing, a datasheet, and a comparison of two."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.access import visibility
from annotation.access.actor import Actor
from annotation.errors import UserError
from annotation.gold.actions import MAX_NAME, request_freezing
from annotation.gold.changes import CHANGED, compare, preview, show_changes
from annotation.gold.datasheet import Datasheet
from annotation.gold.queries import last_exclusions, last_split, with_sizes
from annotation.gold.selection import Exclusions, excludable_batches
from annotation.gold.splits import parse_shares
from annotation.models import Item, Job
from annotation.responses import attachment
from annotation.views.base import errors_on, page, project_view
from annotation.views.drilldown import PER_PAGE, notes_behind
from annotation.views.items import answers_in_words
from annotation.views.scheme.forms import offer


class ContentsForm(forms.Form):
    """The choices that the preview depends on."""

    split = forms.CharField(label="Training / validation / test, in percent", max_length=40)
    without_single_annotated = forms.BooleanField(
        label="Leave out items that only one person annotated", required=False
    )
    without_batches = forms.MultipleChoiceField(
        label="Leave out the items of these batches",
        required=False,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "ticks"}),
    )

    def __init__(self, by: Actor, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        names = excludable_batches(by).values_list("name", flat=True)
        offer(self, "without_batches", [(name, name) for name in names])

    def clean_split(self) -> str:
        split: str = self.cleaned_data["split"]
        try:
            parse_shares(split)
        except UserError as error:
            raise forms.ValidationError(str(error)) from None
        return split


class FreezeForm(ContentsForm):
    name = forms.CharField(max_length=MAX_NAME)


@project_view("researcher")
def gold_sets(request: HttpRequest, by: Actor) -> HttpResponse:
    return page(request, by, "gold/list.html", {"gold_sets": with_sizes(by)})


@project_view("researcher")
def freeze(request: HttpRequest, by: Actor) -> HttpResponse:
    last = last_exclusions(by)
    chosen: dict[str, Any] = {
        "split": last_split(by),
        "without_single_annotated": last.single_annotated,
        "without_batches": last.batches,
    }
    if "count" in request.GET:
        asked = ContentsForm(by, request.GET)
        chosen |= asked.cleaned_data if asked.is_valid() else {}
        section = preview(by, chosen["split"], Exclusions.from_fields(chosen))
        return notes_behind(request, by, section.drilldown(request.GET["count"]))
    name = f"Gold {by.project.gold_sets.count() + 1}"
    form = FreezeForm(by, request.POST or None, initial={"name": name, **chosen})
    is_valid = form.is_valid()
    chosen |= form.cleaned_data if form.is_bound else {}
    name, exclusions = chosen.pop("name", name), Exclusions.from_fields(chosen)
    if is_valid and "preview" not in request.POST:
        with errors_on(form):
            made = request_freezing(by=by, name=name, split=chosen["split"], exclusions=exclusions)
            if isinstance(made, Job):
                return redirect("job", by.project.pk, made.pk)
            messages.success(request, f"Froze “{made.name}”.")
            return redirect("gold_set", by.project.pk, made.pk)
    context = {"form": form, "section": preview(by, chosen["split"], exclusions), "query": chosen}
    return page(request, by, "gold/freeze.html", context)


@project_view("researcher")
def gold_set(request: HttpRequest, by: Actor, gold_set_id: int) -> HttpResponse:
    found = get_object_or_404(by.project.gold_sets, pk=gold_set_id)
    document = Datasheet(by, found).document()
    if key := request.GET.get("count"):
        return notes_behind(
            request, by, next(filter(None, (each.drilldown(key) for each in document.sections)), None), found
        )
    others = by.project.gold_sets.exclude(pk=found.pk).order_by("-pk")
    return page(
        request,
        by,
        "gold/detail.html",
        {"gold_set": found, "document": document, "others": others, "query": {}},
    )


@project_view("researcher")
def gold_item(request: HttpRequest, by: Actor, gold_set_id: int, item_id: int) -> HttpResponse:
    """One item as it was frozen, in the scheme of that day."""
    found = get_object_or_404(by.project.gold_sets, pk=gold_set_id)
    item = get_object_or_404(Item, project=by.project, pk=item_id, gold_items__gold_set=found)
    note = visibility.read_item(by, item, found)
    frozen = get_object_or_404(visibility.gold_items(by, found), item=item)
    scheme = found.scheme_version.scheme
    context = {
        "gold_set": found,
        "holders": by.project.gold_sets.filter(items__item=item).order_by("pk"),
        "frozen": frozen,
        "item": item,
        "note": note,
        "focus": (item.start, item.end),
        "scheme": scheme,
        "answers": answers_in_words(frozen.markup, scheme),
    }
    return page(request, by, "gold/item.html", context)


@project_view("researcher")
def datasheet(request: HttpRequest, by: Actor, gold_set_id: int) -> HttpResponse:
    from annotation.documents.pdf import as_pdf

    found = get_object_or_404(by.project.gold_sets, pk=gold_set_id)
    by.audit("downloaded datasheet", gold_set=found.pk)
    return attachment(
        as_pdf(Datasheet(by, found).document()), "application/pdf", f"{found.name} datasheet.pdf"
    )


@project_view("researcher")
def comparison(request: HttpRequest, by: Actor, gold_set_id: int, other_id: int) -> HttpResponse:
    earlier, later = (
        get_object_or_404(by.project.gold_sets, pk=pk) for pk in sorted((gold_set_id, other_id))
    )
    changes, unchanged = compare(by, earlier, later)
    kind = request.GET.get("kind")
    chosen = [each for each in changes if each.kind == kind] or sorted(
        changes, key=lambda each: each.kind != CHANGED
    )
    shown = Paginator(chosen, PER_PAGE).get_page(request.GET.get("page"))
    show_changes(by, shown, earlier, later)
    context = {
        "earlier": earlier,
        "later": later,
        "shown": shown,
        "unchanged": unchanged,
        "counts": dict(Counter(each.kind for each in changes)),
    }
    return page(request, by, "gold/comparison.html", context)
