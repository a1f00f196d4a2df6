"""Which parts of the scheme have been used."""

import json
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from annotation.access.actor import Actor
from annotation.models import Assignment, Batch, Patient, Purpose, Resolution, Submission
from annotation.text.scheme import Part, Scheme


def ids_ever_used(by: Actor) -> list[str]:
    """A new part never takes the id of a deleted one, which a model or an old gold set may still name."""
    bodies = by.project.scheme_versions.values_list("body", flat=True)
    return list({part["id"] for body in bodies for parts in body.values() for part in parts})


def is_in_use(by: Actor, part: Part) -> bool:
    """Whether any work, finished or not, marked it or looked for it."""
    holders: list[tuple[QuerySet[Any], str]] = [
        (Submission.objects.filter(assignment__item__project=by.project), "body"),
        (Assignment.objects.filter(item__project=by.project), "draft"),
        (Resolution.objects.filter(project=by.project), "decided"),
        (Batch.objects.filter(project=by.project), "asks_about"),
        (Patient.objects.filter(project=by.project), "answers"),
    ]
    return any(rows_naming(part.id, rows, field).exists() for rows, field in holders)


def rows_naming(part_id: str, rows: QuerySet[Any], field: str) -> QuerySet[Any]:
    # SQLite keeps JSON as it was written, with escapes, and PostgreSQL without them.
    named = Q(stored__contains=json.dumps(part_id)) | Q(
        stored__contains=json.dumps(part_id, ensure_ascii=False)
    )
    naming: QuerySet[Any] = rows.alias(stored=Cast(field, TextField())).filter(named)
    return naming


def needs_top_up(by: Actor, before: Scheme) -> bool:
    """Whether the scheme has gained a label or question that submitted work was not reviewed for."""
    work = Submission.objects.filter(assignment__item__project=by.project)
    added = set(by.project.scheme.reviewable_ids()).difference(before.reviewable_ids())
    return bool(added) and work.exclude(assignment__purpose=Purpose.PRACTICE).exists()
