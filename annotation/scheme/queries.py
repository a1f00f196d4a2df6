"""Which parts of the scheme have been used."""

import json
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from annotation.access.actor import Actor
from annotation.models import Assignment, Purpose, Submission
from annotation.text.scheme import Part, Scheme


def ids_ever_used(by: Actor) -> list[str]:
    """A new part never takes the id of a deleted one, which a model or an old gold set may still name."""
    bodies = by.project.scheme_versions.values_list("body", flat=True)
    return list({part["id"] for body in bodies for parts in body.values() for part in parts})


def _stored_markup(by: Actor) -> list[tuple[QuerySet[Any], str]]:
    """The rows that hold markup, finished or not, and the field that it is in."""
    return [
        (Submission.objects.filter(assignment__item__project=by.project), "body"),
        (Assignment.objects.filter(item__project=by.project), "draft"),
        (by.project.resolutions.all(), "decided"),
    ]


def is_in_use(by: Actor, part: Part) -> bool:
    """Whether any work, finished or not, marked it or looked for it."""
    others = [(by.project.batches.all(), "asks_about"), (by.project.patients.all(), "answers")]
    return any(rows_naming(part.id, rows, field).exists() for rows, field in (*_stored_markup(by), *others))


def answers_given(by: Actor, question_id: str) -> set[str]:
    stored = [rows.values_list(f"{field}__answers", flat=True) for rows, field in _stored_markup(by)]
    stored.append(by.project.patients.values_list("answers", flat=True))
    return {
        answer for rows in stored for each in rows.distinct() for answer in (each or {}).get(question_id, ())
    }


def rows_naming(part_id: str, rows: QuerySet[Any], field: str) -> QuerySet[Any]:
    # SQLite keeps JSON as it was written, with escapes, and PostgreSQL without them.
    escaped, plain = json.dumps(part_id), json.dumps(part_id, ensure_ascii=False)
    stored: QuerySet[Any] = rows.alias(stored=Cast(field, TextField()))
    return stored.filter(Q(stored__contains=escaped) | Q(stored__contains=plain))


def needs_top_up(by: Actor, before: Scheme) -> bool:
    """Whether the scheme has gained a label or question that submitted work was not reviewed for."""
    work = Submission.objects.filter(assignment__item__project=by.project)
    added = set(by.project.scheme.reviewable_ids()).difference(before.reviewable_ids())
    return bool(added) and work.exclude(assignment__purpose=Purpose.PRACTICE).exists()
