"""Erased stays erased: through running jobs, leftover files and the rows that outlive a note."""

from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.urls import reverse

from annotation.batches.draws import preview_draw, start_draw
from annotation.batches.recipe import SamplingRecipe, Stratum
from annotation.batches.reservations import start_reserving
from annotation.batches.staffing import Staffing
from annotation.corpus.columns import Condition
from annotation.erasure.actions import erase_patient
from annotation.errors import UserError
from annotation.formats.notes.reader import NoteOptions
from annotation.gold.actions import freeze_gold_set
from annotation.gold.selection import FreezeOptions
from annotation.jobs.actions import cancel_job
from annotation.jobs.running import run_job
from annotation.models import Job, Patient, Split
from annotation.transfer import jobs as importing
from annotation.transfer.actions import open_transfer, start_transfer
from annotation.transfer.exports import ExportOptions
from annotation.transfer.undo import undo_import
from goldnote.archives.actions import start_archive
from goldnote.backups import backup
from goldnote.serving import scheduler
from tests.annotated import annotate
from tests.annotation.corpus.searching import database_bytes
from tests.annotation.erasure.traces import (
    ERASE,
    NOTE,
    PATIENT,
    WORD,
    files_with_traces,
    paused,
    study_at,
    traces,
)
from tests.annotation.transfer.commands import goldnote
from tests.cast import run_waiting_jobs
from tests.installation import Installation

NOTES = f"note_id,patient_id,text\n{NOTE},{PATIENT},Works as a {WORD}.\nn2,p2,Has a cough.\n"


def assert_no_trace(folder):
    rows = {model._meta.label: list(model._base_manager.values_list()) for model in apps.get_models()}
    rows["sessions"] = [session.get_decoded() for session in Session.objects.all()]
    assert [table for table in rows if traces(repr(rows[table]).encode())] == []
    assert not traces(database_bytes())
    assert files_with_traces(folder) == []


@pytest.fixture
def home(transactional_db, settings, tmp_path):
    settings.MEDIA_ROOT, settings.BACKUP_FOLDER = tmp_path / "files", tmp_path / "backups"
    return tmp_path


@pytest.fixture
def erase(home, cast):
    cast.note(f"Works as a {WORD}.", patient=PATIENT, key=NOTE)
    cast.note("Has a cough.", key="kept")

    def erase_once():
        for patient in Patient.objects.filter(key=PATIENT):
            erase_patient(by=cast.researcher, patient=patient)

    return erase_once


def download(cast, job):
    job.refresh_from_db()
    assert job.state == "done", job.error
    return cast.client(cast.researcher).get(job.result["url"]).getvalue()


@pytest.mark.parametrize("format", ["jsonl", "brat"])
def test_an_export_that_runs_during_an_erasure_leaves_the_patient_out(home, cast, erase, format):
    transfer = open_transfer(by=cast.researcher, kind="export")
    job = start_transfer(by=cast.researcher, transfer=transfer, options=ExportOptions(format))
    run_job(job.pk, lambda *_: erase())
    assert not traces(download(cast, job))
    assert job.result["message"] == "Exported 1 item."
    run_waiting_jobs()
    assert_no_trace(home)


def test_an_export_that_runs_while_an_import_is_undone_leaves_its_notes_out(home, cast, erase):
    imported = open_transfer(by=cast.researcher, kind="notes")
    imported.changes.create(kind="note", note=cast.project.notes.get(key=NOTE))
    transfer = open_transfer(by=cast.researcher, kind="export")
    job = start_transfer(by=cast.researcher, transfer=transfer, options=ExportOptions("jsonl"))
    run_job(job.pk, lambda *_: undo_import(by=cast.researcher, transfer=imported, progress=float))
    assert not traces(download(cast, job))


def test_an_archive_that_runs_during_an_erasure_leaves_the_patient_out(home, cast, erase):
    job = start_archive(by=cast.researcher)
    run_job(job.pk, lambda *_: erase())
    assert not traces(download(cast, job))
    assert "1 note" in job.result["message"]
    run_waiting_jobs()
    assert_no_trace(home)


def test_a_backup_that_runs_during_an_erasure_leaves_the_patient_out(home, cast, erase, monkeypatch):
    cast.client(cast.researcher).get(reverse("notes", args=[cast.project.pk]))
    monkeypatch.setattr(backup, "stored_files", lambda: erase() or [])
    goldnote("backup")
    assert len(list(home.glob("backups/*.zip"))) == 1
    assert files_with_traces(home) == []


def test_an_import_that_runs_during_an_erasure_keeps_no_list_of_their_notes(home, cast, erase, monkeypatch):
    store = importing.store
    monkeypatch.setattr(importing, "store", lambda *given: erase() or store(*given))
    clash = ContentFile(NOTES.replace("Works", "Worked").encode(), "notes.csv")
    transfer = open_transfer(by=cast.researcher, kind="notes", files=[clash])
    start_transfer(by=cast.researcher, transfer=transfer, options=NoteOptions())
    run_waiting_jobs()
    assert_no_trace(home)


def test_no_recipe_name_job_or_search_keeps_an_erased_id(home, cast, erase, tmp_path_factory):
    by, client = cast.researcher, cast.client(cast.researcher)
    theirs = Condition("patient", "is", f"{PATIENT.lower()}; {PATIENT}9")
    strata = (
        Stratum(f"Only {NOTE}", "ids", phrases=(NOTE, "kept")),
        Stratum("Theirs", "column", condition=theirs),
    )
    staffing = Staffing(annotators=(cast.first.member.pk, cast.second.member.pk))
    draw = preview_draw(by=by, name=f"Review of {PATIENT}", recipe=SamplingRecipe(strata), staffing=staffing)
    run_waiting_jobs()
    batch = start_draw(by=by, draw=draw)
    start_reserving(
        by=by, condition=Condition("patient", "is", PATIENT), first_note_only=False, split=Split.TEST
    )
    run_waiting_jobs()
    annotate(cast, "Fever.", "Fever.")
    freeze_gold_set(by=by, options=FreezeOptions("First"))
    clash = tmp_path_factory.mktemp("outside") / f"{NOTE}.csv"
    clash.write_text(f"note_id,patient_id,text\n{NOTE},{PATIENT},Another text.\n")
    with pytest.raises(Exception, match=NOTE):
        goldnote("import_notes", "Study", clash)
    assert client.post(reverse("notes", args=[cast.project.pk]), {"words": WORD}).status_code == 302
    default_storage.save(f"models/{cast.project.pk}/1-1.zip", ContentFile(WORD.encode()))
    erase()
    assert not traces(
        client.get(reverse("batch", args=[cast.project.pk, batch.pk])).content.replace(b"704139", b"")
    )
    batch.refresh_from_db()
    picked, chosen = batch.recipe["strata"]
    assert picked["phrases"][1] == "kept"
    assert chosen["condition"]["value"].endswith(f"; {PATIENT}9")
    # The other patient's id begins like the erased one, and would be taken for a trace.
    erase_patient(by=by, patient=cast.note("Sore.", key="other", patient=f"{PATIENT}9").patient)
    run_waiting_jobs()
    assert_no_trace(home)


def test_the_scrub_cannot_be_cancelled(cast, erase):
    erase()
    with pytest.raises(UserError, match="cannot be cancelled"):
        cancel_job(by=cast.researcher, job=Job.objects.get(kind="scrub"))


def test_a_scrub_that_failed_is_tried_again(home, cast, erase):
    erase()
    Job.objects.update(state="failed")
    for _ in range(2):
        scheduler.tidy()
        run_waiting_jobs()
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == ["failed", "done"]
    assert_no_trace(home)


def test_an_upgrade_takes_ids_that_were_erased_earlier_out_of_recipes(cast):
    theirs = Condition("patient", "is", f"{PATIENT}; P-KEPT")
    strata = (Stratum("Picked", "ids", phrases=(NOTE, "kept")), Stratum("Theirs", "column", condition=theirs))
    batch = cast.batch([cast.note("Cough.", key="kept")], recipe=SamplingRecipe(strata).to_json())
    cast.researcher.audit("erased patient", notes=[99])
    import_module("goldnote.migrations.0003_forget_erased_ids").forget(apps, connection.schema_editor())
    batch.refresh_from_db()
    picked, chosen = SamplingRecipe.from_json(batch.recipe).strata
    assert (picked.phrases, chosen.condition.value) == (("erased-note", "kept"), "erased-patient; P-KEPT")


@pytest.mark.slow
def test_erasing_deletes_what_a_killed_backup_left_and_spares_a_running_one(tmp_path, stack):
    site, where = study_at(tmp_path, **stack), ("goldnote.backups.backup", "stored_files", "backup", "-o")
    with paused(site, *where, tmp_path / "killed.zip") as killed:
        killed.kill()
    assert (tmp_path / "killed.zip.partial").exists()
    assert files_with_traces(site.home / "tmp")
    # As Goldnote 0.1 left them.
    for name in ("tmp/tmpa1b2/database.sqlite3", "backups/goldnote-manual-20200101.zip.partial"):
        (site.home / name).parent.mkdir(exist_ok=True)
        (site.home / name).write_text(WORD)
    with paused(site, *where, tmp_path / "running.zip") as running:
        site.python(ERASE)
        running.communicate("\n")
    assert (running.returncode, (tmp_path / "running.zip").exists()) == (0, True)
    assert files_with_traces(tmp_path) == []
    assert [*tmp_path.rglob("*.partial"), *site.home.glob("tmp/*")] == []


@pytest.mark.slow
def test_erasing_deletes_the_sqlite_file_that_a_move_left_behind(tmp_path, postgresql):
    moved = Installation(study_at(tmp_path).home, DATABASE_URL=postgresql.new_database())
    moved.run("move_to_postgresql")
    moved.python(ERASE)
    assert files_with_traces(moved.home) == []
