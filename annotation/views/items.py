"""Everyone's markup of one item, read-only."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotation.access import visibility
from annotation.access.actor import Actor
from annotation.agreement.rulings import DifferenceKey, name_of
from annotation.models import Assignment, How, Item, Purpose, Resolution, Submission
from annotation.text.markup import Markup
from annotation.text.scheme import Scheme
from annotation.views.base import page, project_view


@dataclass
class Shown:
    key: str
    title: str
    markup: Markup


@project_view("researcher")
def item_page(request: HttpRequest, by: Actor, item_id: int) -> HttpResponse:
    item = get_object_or_404(Item, project=by.project, pk=item_id)
    note = visibility.read_item(by, item)
    resolution = visibility.resolutions(by).filter(item=item).select_related("adjudicator").first()
    work = visibility.assignments(by).filter(item=item, state=Assignment.State.SUBMITTED)
    tabs = [
        Shown(str(assignment.pk), _title(assignment), assignment.latest.markup)
        for assignment in work.select_related("latest", "member", "entry__batch").order_by("pk")
        if assignment.latest
    ]
    if resolution and resolution.state == Resolution.State.RESOLVED:
        tabs.insert(0, Shown("result", "Result", resolution.markup))
    shown = next((tab for tab in tabs if tab.key == request.GET.get("of")), tabs[0] if tabs else None)
    scheme = by.project.scheme
    context = {
        "item": item,
        "note": note,
        "focus": (item.start, item.end),
        "resolution": resolution,
        "may_decide": visibility.adjudicable(by).filter(item=item).exists(),
        "tabs": tabs,
        "shown": shown,
        "skips": visibility.assignments(by).filter(item=item, state=Assignment.State.SKIPPED).order_by("pk"),
        "answers": answers_in_words(shown.markup, scheme) if shown else [],
    }
    if resolution and shown and shown.key == "result":
        context["origins"] = _origins(resolution, note.text, scheme)
        context["reasons"] = _reasons(resolution, scheme)
    return page(request, by, "assignments/item.html", context)


def answers_in_words(markup: Markup, scheme: Scheme) -> list[tuple[str, str]]:
    return [
        (question.prompt or question.name, ", ".join(markup.answers[question.id]) or "None of them")
        for question in scheme.questions
        if question.id in markup.answers
    ]


def _title(assignment: Assignment) -> str:
    if assignment.purpose in (Purpose.BLIND, Purpose.IMPORTED):
        return assignment.member.name
    return f"{assignment.member.name} ({assignment.get_purpose_display().lower()})"


def _reasons(resolution: Resolution, scheme: Scheme) -> list[tuple[str, str]]:
    """Each decision that was given a reason, once, though it is stored under each of its phrases."""
    found = {}
    for ruling in resolution.rulings.exclude(reason="").order_by("pk"):
        place = DifferenceKey.from_json(ruling.place) if ruling.place else None
        question = f"{name_of(place.topics[0], scheme)}: " if place and place.kind == "answer" else ""
        found[place, ruling.outcome, ruling.reason] = (question + ruling.outcome, ruling.reason)
    return list(found.values())


def _origins(resolution: Resolution, text: str, scheme: Scheme) -> list[tuple[str, str, str]]:
    """Each resolved span's words and label, and who had marked it."""
    submissions = Submission.objects.filter(assignment__item_id=resolution.item_id)
    authors = dict(submissions.values_list("pk", "assignment__member__name"))
    labels = {label.id: label.name for label in scheme.labels}
    nobody = "Imported" if resolution.how == How.IMPORTED else "Added or changed in adjudication"
    return [
        (
            span.quote(text),
            labels.get(span.label, span.label),
            ", ".join(sorted({authors[source] for source in span.sources if source in authors})) or nobody,
        )
        for span in sorted(resolution.markup.spans, key=lambda span: span.ranges)
    ]
