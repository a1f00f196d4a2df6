"""An annotator's pages: the editor, their earlier items, and how one differed from the result."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.access import blinding, visibility
from annotation.access.actor import Actor
from annotation.adjudication.actions import rulings_on, sentence_of
from annotation.agreement.differences import reconcile
from annotation.agreement.rulings import name_of, phrases_of, place_of, side_of
from annotation.assignments import queries
from annotation.assignments.allocation import entries_due_to
from annotation.errors import NotAllowed, UserError
from annotation.models import Assignment, How, Purpose, Resolution
from annotation.text.display import Mark, label_colours
from annotation.text.markup import Markup
from annotation.text.overlay import after_merges, restricted
from annotation.text.rollup import RollUp
from annotation.views.base import page, page_of, project_view


def desk(request: HttpRequest, by: Actor, template: str, **data: Any) -> HttpResponse:
    """The editor's or the adjudicator's page, with its first item inside, so that it needs no second call."""
    api = reverse("api_setup", args=[by.project.pk]).removesuffix("setup/")
    pages = {name: reverse(name, args=[by.project.pk]) for name in ("annotate", "adjudication")}
    return page(
        request, by, template, {"data": {"api": api, "pages": pages, "setup": queries.setup(by), **data}}
    )


@ensure_csrf_cookie
@project_view("annotator")
def annotate_page(request: HttpRequest, by: Actor, assignment_id: int | None = None) -> HttpResponse:
    if assignment_id is None:
        assignment_id = queries.unsubmitted_correction(by)
    if assignment_id is not None:
        return desk(
            request, by, "assignments/annotate.html", assignment=queries.read_assignment(by, assignment_id)
        )
    step = queries.next_step(by)
    if step["page"]:
        return redirect(step["page"])
    if step["assignment"] is None:
        context = {"message": step["message"], "has_items": visibility.own_assignments(by).exists()}
        return page(request, by, "assignments/all_done.html", context)
    return desk(request, by, "assignments/annotate.html", assignment=step["assignment"])


@project_view("annotator")
def my_items_page(request: HttpRequest, by: Actor) -> HttpResponse:
    own = visibility.own_assignments(by)
    # Until an adjudicator has ruled, whether an item is in dispute would tell what the other person marked.
    ruled = own.filter(
        state=Assignment.State.SUBMITTED, item__resolution__how__in=(How.ADJUDICATED, How.CONSENSUS)
    )
    ruled = blinding.for_figures(by, ruled.exclude(purpose=Purpose.PRACTICE))
    views = {
        "": ("All", own),
        "unsure": ("Marked unsure", own.filter(has_doubt=True)),
        "skipped": ("Skipped", own.filter(state=Assignment.State.SKIPPED)),
        "adjudicated": ("Adjudicated", ruled),
    }
    shown = request.GET.get("show", "") if request.GET.get("show") in views else ""
    rows = (
        views[shown][1]
        .order_by("-pk")
        .values(
            *(
                "pk",
                "state",
                "purpose",
                "revision",
                "submitted_revision",
                "skip_reason",
                "updated_at",
                "has_doubt",
            ),
            note=F("item__note__key"),
            is_sentence=F("item__is_sentence"),
            batch=F("entry__batch__name"),
            outcome=F("item__resolution__state"),
        )
    )
    context = {
        "tabs": [(key, title, found.count()) for key, (title, found) in views.items()],
        "shown": shown,
        "rows": page_of(request, rows),
    }
    return page(request, by, "assignments/my_items.html", context)


@dataclass
class Contrast:
    kind: str
    about: str
    yours: str
    result: str
    reason: str


@project_view("annotator")
def result_page(request: HttpRequest, by: Actor, assignment_id: int) -> HttpResponse:
    assignment = visibility.own_assignment(by, assignment_id, "item", "latest")
    item, scheme = assignment.item, by.project.scheme
    resolution = Resolution.objects.filter(item=item).exclude(state=Resolution.State.WAITING).first()
    if assignment.latest is None or assignment.purpose == Purpose.PRACTICE or resolution is None:
        raise UserError("This item has no result yet. It gets one when all its annotators have submitted.")
    if entries_due_to(by.member).filter(item__note_id=item.note_id).exists():
        raise NotAllowed("More of this note may come to you. Its result is shown once that is annotated.")
    if resolution.state != Resolution.State.RESOLVED:
        blinding.show(
            by, by.project.items.all(), "read state of result", chosen=[item.pk], note_id=item.note_id
        )
        return page(request, by, "assignments/result.html")
    note = visibility.read_item(by, item)
    own = after_merges(assignment.latest.markup, scheme)
    result = restricted(resolution.markup, own.reviewed)
    compared = reconcile([own, result], note.text, scheme)
    rulings, current = list(resolution.rulings.order_by("pk")), RollUp(scheme).current
    colours = label_colours(scheme)
    contrasts, marks = [], []
    for difference in compared.differences:
        phrases = phrases_of(difference, compared, note.text, sentence_of(item))
        yours, theirs = (side_of(difference, option, note.text, scheme) for option in difference.options)
        about = name_of(difference.topics[0], scheme) if "answer" in difference.kinds else phrases[0]
        ruled = rulings_on(current, rulings, place_of(difference, compared, Markup()), phrases)
        reason = " ".join(dict.fromkeys(each.reason for each in ruled if each.reason))
        contrasts.append(Contrast(" and ".join(difference.kinds), about, yours, theirs, reason))
        marks += [
            Mark(
                span.ranges,
                f"You: {name_of(span.label, scheme)}",
                colours.get(span.label, ""),
                look="offered",
            )
            for span in difference.options[0].parts.spans
        ]
    context = {
        "note": note,
        "focus": sentence_of(item),
        "result": result,
        "marks": marks,
        "contrasts": contrasts,
    }
    return page(request, by, "assignments/result.html", context)
