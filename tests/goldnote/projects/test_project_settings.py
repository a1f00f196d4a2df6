import threading
from pathlib import Path

import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection
from django.urls import reverse

from annotation.models import AuditEntry, Job, Project
from annotation.projects.actions import create_project
from tests.cast import Cast, run_waiting_jobs
from tests.whole_study import WholeStudy


def delete(cast, typed):
    url = reverse("delete_project", args=[cast.project.pk])
    return cast.client(cast.researcher).post(url, {"typed_name": typed})


def test_a_project_is_renamed_unless_the_name_is_taken(cast):
    create_project(user=None, name="Other")
    client, url = cast.client(cast.researcher), reverse("project_settings", args=[cast.project.pk])
    assert "already a project" in client.post(url, {"name": "OTHER"}).text
    client.post(url, {"name": "STUDY"})
    assert Project.objects.get(pk=cast.project.pk).name == "STUDY"
    assert AuditEntry.objects.get(action="renamed project").details == {"old": "Study", "new": "STUDY"}


def test_a_wrongly_typed_name_deletes_nothing(cast):
    assert "nothing was deleted" in delete(cast, "Stud").text
    assert not Job.objects.exists()


def test_a_deleted_project_closes_at_once_and_frees_its_name(cast):
    assert delete(cast, "Study").url == reverse("home")
    assert cast.client(cast.first).get(reverse("project", args=[cast.project.pk])).status_code == 404
    assert Job.objects.count() == 1
    create_project(user=None, name="Study")


@pytest.mark.django_db(transaction=True)
def test_deleting_leaves_no_row_or_file_but_the_audit_log():
    def row_counts():
        models = [
            model for app in ("annotation", "models_app") for model in apps.get_app_config(app).get_models()
        ]
        return {model: model._base_manager.count() for model in models if model is not AuditEntry}

    def files():
        return {path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}

    Cast("Neighbour").note("Stays.")
    rows_before, files_before = row_counts(), files()
    study = WholeStudy("okapi")
    made = files() - files_before
    delete(study, study.project.name)
    run_waiting_jobs()
    assert row_counts() == rows_before
    assert made
    assert not made & files()
    row = AuditEntry.objects.get(action="deleted project", project_id=None)
    assert (row.who, row.details["name"]) == ("researcher-okapi", "Study okapi")
    if connection.vendor == "sqlite":
        assert b"okapiagreed" not in Path(connection.settings_dict["NAME"]).read_bytes()


@pytest.mark.django_db(transaction=True)
def test_deleting_cancels_a_running_job_and_waits_for_it():
    cast, seen = Cast(), []
    cast.note("Still read by the job.")
    job = Job.objects.create(project=cast.project, kind="export", title="Export", state="running")

    def stop():
        seen.append((cast.project.notes.count(), Job.objects.get(pk=job.pk).cancel_requested))
        Job.objects.filter(pk=job.pk).update(state="cancelled")
        connection.close()

    delete(cast, "Study")
    threading.Timer(0.5, stop).start()
    run_waiting_jobs()
    assert seen == [(1, True)]
    assert not Project.objects.exists()
