"""Gold sets: the list, freezing, a datasheet, and a comparison of two."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation import access
from annotation.actions.gold import MAX_NAME, last_split, request_freezing
from annotation.actor import Actor
from annotation.agreement.splits import DEFAULT_SPLIT, SPLITS, parse_shares
from annotation.errors import UserError
from annotation.models import GoldSet, Item, Job
from annotation.reports.datasheet import Datasheet
from annotation.reports.gold_changes import CHANGED, compare, preview
from annotation.views.base import errors_on, page, project_view
from annotation.views.behind import PER_PAGE, attachment, notes_behind
from annotation.views.items import answers_in_words


class FreezeForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)
    split = forms.CharField(label="Training / validation / test, in percent", max_length=40)

    def clean_split(self) -> str:
        split: str = self.cleaned_data["split"]
        try:
            parse_shares(split)
        except UserError as error:
            raise forms.ValidationError(str(error)) from None
        return split


def with_sizes(by: Actor) -> QuerySet[GoldSet]:
    sizes = {split: Count("items", filter=Q(items__split=split)) for split in SPLITS}
    return (
        by.project.gold_sets.select_related("scheme_version", "guideline_version")
        .annotate(**sizes)
        .order_by("-pk")
    )


@project_view("researcher")
def gold_sets(request: HttpRequest, by: Actor) -> HttpResponse:
    return page(request, by, "gold/list.html", {"gold_sets": with_sizes(by)})


@project_view("researcher")
def freeze(request: HttpRequest, by: Actor) -> HttpResponse:
    if "count" in request.GET:
        section = preview(by, request.GET.get("split", DEFAULT_SPLIT))
        return notes_behind(request, by, section.behind(request.GET["count"]))
    initial = {"name": f"Gold {by.project.gold_sets.count() + 1}", "split": last_split(by)}
    form = FreezeForm(request.POST or None, initial=initial)
    if form.is_valid() and "preview" not in request.POST:
        with errors_on(form):
            made = request_freezing(by=by, **form.cleaned_data)
            if isinstance(made, Job):
                return redirect("job", by.project.pk, made.pk)
            messages.success(request, f"Froze “{made.name}”.")
            return redirect("gold_set", by.project.pk, made.pk)
    split = form.cleaned_data.get("split", initial["split"]) if form.is_bound else initial["split"]
    context = {"form": form, "section": preview(by, split), "query": {"split": split}}
    return page(request, by, "gold/freeze.html", context)


@project_view("researcher")
def gold_set(request: HttpRequest, by: Actor, gold_set_id: int) -> HttpResponse:
    found = get_object_or_404(by.project.gold_sets, pk=gold_set_id)
    document = Datasheet(by, found).document()
    if key := request.GET.get("count"):
        return notes_behind(
            request, by, next(filter(None, (each.behind(key) for each in document.sections)), None), found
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
    access.reveal(by, [item.note_id])
    frozen = get_object_or_404(access.gold_items(by, found), item=item)
    scheme = found.scheme_version.scheme
    context = {
        "gold_set": found,
        "holders": by.project.gold_sets.filter(items__item=item).order_by("pk"),
        "frozen": frozen,
        "item": item,
        "note": access.read_note(by, item.note_id),
        "focus": (item.start, item.end),
        "scheme": scheme,
        "answers": answers_in_words(frozen.markup, scheme),
    }
    return page(request, by, "gold/item.html", context)


@project_view("researcher")
def datasheet(request: HttpRequest, by: Actor, gold_set_id: int) -> HttpResponse:
    from annotation.reports.pdf import as_pdf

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
    access.reveal(by, (each.note_id for each in shown))
    by.audit("compared gold sets", gold_sets=[earlier.pk, later.pk])
    context = {
        "earlier": earlier,
        "later": later,
        "shown": shown,
        "unchanged": unchanged,
        "counts": dict(Counter(each.kind for each in changes)),
    }
    return page(request, by, "gold/comparison.html", context)
