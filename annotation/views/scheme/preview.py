"""A scheme as annotators will meet it, and its roll-up rules in words."""

from typing import Any, NamedTuple

from annotation.text.display import label_colours
from annotation.text.markup import ON
from annotation.text.rollup import blockers
from annotation.text.scheme import Label, Scheme
from annotation.text.scheme_editing import ancestors, is_live, outline

_DEEPEST_INDENT = 3


class ShownLabel(NamedTuple):
    label: Label
    depth: int
    colour: str


def shown_labels(scheme: Scheme) -> list[ShownLabel]:
    colours = label_colours(scheme)
    return [
        ShownLabel(label, min(depth, _DEEPEST_INDENT), colours[label.id])
        for depth, label in outline(scheme)
        if is_live(label)
    ]


def preview_of(scheme: Scheme, focus: str = "") -> dict[str, Any]:
    """`focus` is the label that the sample span carries, by default the first."""
    labels = shown_labels(scheme)
    markable = [shown for shown in labels if not shown.label.coarse]
    sample = next((shown for shown in markable if shown.label.id == focus), next(iter(markable), None))
    return {
        "labels": labels,
        "sample": sample,
        "roll_up": _roll_up_in_words(scheme, sample.label) if sample else "",
        "attributes": list(filter(is_live, scheme.attributes)),
        "relations": list(filter(is_live, scheme.relations)),
        "questions": scheme.open_questions(),
    }


def _roll_up_in_words(scheme: Scheme, label: Label) -> str:
    given = " and ".join(f"“{each.name}”" for each in (label, *ancestors(scheme, label)))
    stopping = blockers(scheme, label.unless)
    marks = [
        f"“{attribute.name}: {value}”" if attribute.values else f"“{attribute.name}”"
        for attribute in filter(is_live, scheme.attributes)
        for value in attribute.values or (ON,)
        if (attribute.id, value) in stopping
    ]
    unless = f", unless it is marked {' or '.join(marks)}" if marks else ""
    notes = "all their notes have" if label.patient_rule == "all" else "any of their notes has"
    return f"This span gives its note {given}{unless}. A patient has “{label.name}” if {notes} it."
