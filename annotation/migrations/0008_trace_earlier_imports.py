"""Works out what each import of Goldnote 0.1 added, so that it can be undone.

The audit log counts the notes of each transaction, and notes took their ids in the same order. Imported
markup is an import's own if no other could have brought or replaced it. An import is left as it is wherever
the counts do not add up, another ran at the same time, or another stored the same kind of markup.
"""

from typing import Any

from django.db import migrations
from django.utils import timezone

from annotation.text.names import GrowingScheme
from annotation.text.scheme import Question, Scheme

# By job, the first and last note id of each of its transactions.
Ranges = dict[Any, list[tuple[int, int]]]
# In place of a question's id, for an import of annotations, which can bring any answer and any span.
_ANYTHING = "*"
_STORED, _GROWN = "imported markup", "Grown to fit an import"


def trace_imports(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    Project, AuditEntry = (apps.get_model("annotation", name) for name in ("Project", "AuditEntry"))
    for project in Project.objects.using(database):
        jobs = list(project.jobs.filter(kind__in=["import_notes", "import_labels", "import_annotations"]))
        for job in jobs:
            # A command's import did not name its job.
            project.transfers.filter(pk=job.parameters.get("transfer"), job=None).update(job=job)
        log = AuditEntry.objects.using(database).filter(project_id=project.pk).order_by("pk")
        additions = list(log.filter(action="imported notes"))
        erasures = log.filter(action__in=["erased note", "erased patient"])
        erased = (pk for entry in erasures for pk in entry.details["notes"])
        ids = sorted({*project.notes.values_list("pk", flat=True), *erased})
        if log.filter(action="loaded project archive").exists():
            continue
        adds_up = len(ids) == sum(entry.details["notes"] for entry in additions)
        ranges = _ranges_by_job(jobs, additions, ids) if adds_up else {}
        questions = _questions_by_transfer(project, jobs, log)
        for transfer in project.transfers.exclude(kind="export").exclude(job=None):
            # One that was started again has several jobs.
            own = [job for job in jobs if job.parameters.get("transfer") == transfer.pk]
            if transfer.kind != "labels" and not all(job in ranges for job in own):
                continue
            if transfer.kind != "notes":
                if not _is_only_source(transfer, questions):
                    continue
                _record_markup(transfer, min(questions[transfer.pk]))
                _record_scheme_and_members(transfer, own, log)
            added = [pair for job in own if transfer.kind != "labels" for pair in ranges[job]]
            _record_notes(transfer, added, schema_editor.connection)
            project.transfers.filter(pk=transfer.pk).update(has_changes_recorded=True)


def _ranges_by_job(jobs: list[Any], additions: list[Any], ids: list[int]) -> Ranges:
    ranges: Ranges = {job: [] for job in jobs}
    start = 0
    for entry in additions:
        end = start + entry.details["notes"]
        running = [job for job in jobs if job.created_at <= entry.at <= (job.finished_at or entry.at)]
        for job in running:
            if len(running) > 1:
                ranges.pop(job, None)
            elif job in ranges:
                ranges[job].append((ids[start], ids[end - 1]))
        start = end
    return ranges


def _record_notes(transfer: Any, ranges: list[tuple[int, int]], connection: Any) -> None:
    with connection.cursor() as cursor:
        for first, last in ranges:
            cursor.execute(
                'INSERT INTO annotation_importchange (transfer_id, kind, note_id, "values") '
                "SELECT %s, 'note', id, '{}' FROM annotation_note "
                "WHERE project_id = %s AND id BETWEEN %s AND %s",
                [transfer.pk, transfer.project_id, first, last],
            )


def _during(job: Any, rows: Any, field: str) -> Any:
    return rows.filter(**{f"{field}__range": (job.created_at, job.finished_at or timezone.now())})


def _questions_by_transfer(project: Any, jobs: list[Any], log: Any) -> dict[int, set[str]]:
    """For each import that stored markup, the ids of the questions that it answered."""
    questions: dict[int, set[str]] = {}
    for job in jobs:
        if job.kind != "import_notes" and (stored := _during(job, log, "at").filter(action=_STORED).first()):
            version = project.scheme_versions.filter(created_at__lte=stored.at).latest("number")
            name = job.parameters.get("options", {}).get("question", "").strip()
            found = GrowingScheme(Scheme.from_json(version.body)).find(Question, name) if name else None
            questions.setdefault(job.parameters["transfer"], set()).add(found.id if found else _ANYTHING)
    return questions


def _is_only_source(transfer: Any, questions: dict[int, set[str]]) -> bool:
    own = questions.get(transfer.pk, set())
    others = {id for pk, ids in questions.items() if pk != transfer.pk for id in ids}
    if _ANYTHING in own:
        is_alone = transfer.kind == "annotations" and not others
    else:
        is_alone = others.isdisjoint({*own, _ANYTHING})
    # Imported gold was laid over an adjudicator's result, with no record of which part is whose.
    mixed = transfer.project.resolutions.filter(decided_how="imported", adjudication__is_finished=True)
    return len(own) == 1 and is_alone and not mixed.exists()


def _record_markup(transfer: Any, question: str) -> None:
    work = transfer.project.members.filter(assignments__purpose="imported").values_list(
        "assignments__item__note_id", "assignments__item_id", "pk", "assignments__draft"
    )
    gold = transfer.project.resolutions.filter(decided_how="imported").values_list(
        "item__note_id", "item_id", "decided"
    )
    changes = []
    for note_id, item_id, member_id, body in [
        *work,
        *((note, item, None, body) for note, item, body in gold),
    ]:
        parts = [f"answer:{id}" for id in body.get("answers", {}) if question in (id, _ANYTHING)]
        if values := dict.fromkeys(parts + ["spans"] * (question == _ANYTHING)):
            place = {"note_id": note_id, "item_id": item_id, "member_id": member_id}
            changes.append(transfer.changes.model(transfer=transfer, kind="markup", values=values, **place))
    transfer.changes.bulk_create(changes)


def _record_scheme_and_members(transfer: Any, jobs: list[Any], log: Any) -> None:
    project = transfer.project
    for job in jobs:
        for version in _during(job, project.scheme_versions.filter(summary=_GROWN), "created_at"):
            versions = {"before": version.number - 1, "after": version.number}
            transfer.changes.create(kind="scheme", values=versions)
        # Someone who is added by hand is logged with their roles.
        added = _during(job, log, "at").filter(action="added member").exclude(details__has_key="roles")
        for member in project.members.filter(name__in=[entry.details["member"] for entry in added]):
            transfer.changes.create(kind="member", member=member)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_import_changes")]
    operations = [migrations.RunPython(trace_imports, migrations.RunPython.noop)]
