"""Works out which notes each import of Goldnote 0.1 added, so that it can be undone.

The audit log counts the notes of each transaction, and notes took their ids in the same order. An import is
left as it is wherever the counts do not add up, or another import ran at the same time.
"""

from typing import Any

from django.db import migrations

# By job, the first and last note id of each of its transactions.
Ranges = dict[Any, list[tuple[int, int]]]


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
        is_loaded = log.filter(action="loaded project archive").exists()
        if not is_loaded and len(ids) == sum(entry.details["notes"] for entry in additions):
            _record(project, _ranges_by_job(jobs, additions, ids), schema_editor.connection)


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


def _record(project: Any, ranges: Ranges, connection: Any) -> None:
    for transfer in project.transfers.filter(kind="notes"):
        # One that was started again has several jobs.
        jobs = project.jobs.filter(kind="import_notes", parameters__transfer=transfer.pk)
        if not all(job in ranges for job in jobs):
            continue
        with connection.cursor() as cursor:
            for first, last in (pair for job in jobs for pair in ranges[job]):
                cursor.execute(
                    'INSERT INTO annotation_importchange (transfer_id, kind, note_id, "values") '
                    "SELECT %s, 'note', id, '{}' FROM annotation_note "
                    "WHERE project_id = %s AND id BETWEEN %s AND %s",
                    [transfer.pk, project.pk, first, last],
                )
        project.transfers.filter(pk=transfer.pk).update(has_changes_recorded=True)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_import_changes")]
    operations = [migrations.RunPython(trace_imports, migrations.RunPython.noop)]
