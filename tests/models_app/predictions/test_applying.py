"""Applying in chunks, sharing them, resuming, and the table of patients."""

from datetime import date

import pytest

from annotation.erasure.actions import erase_note
from annotation.errors import UserError
from annotation.formats.files.sources import Source
from annotation.formats.records import NoteRecord, TransferReport
from annotation.jobs.actions import cancel_job
from annotation.jobs.chunks import next_split_job
from annotation.jobs.recovery import MAX_ATTEMPTS, recover
from annotation.jobs.running import run_job
from annotation.jobs.status import statuses
from annotation.models import Job
from annotation.transfer.note_import import import_notes
from models_app.predictions import chunks as applying
from models_app.predictions import downloads
from models_app.predictions.actions import set_window, start_applying
from models_app.predictions.patients import import_patients
from models_app.training.models import set_phrases
from tests.cast import run_waiting_jobs
from tests.models_app.study import CALM, URGENT, applied, finish, text_for, trained


@pytest.fixture
def version(cast):
    set_phrases(by=cast.researcher, target="urgent", phrases=["chest pain"])
    return trained(cast, "rules")


@pytest.fixture
def chunks(cast, monkeypatch):
    """Twenty notes in ten chunks. `before[n]` is called before the nth chunk to be begun."""
    for answer in ("yes", "no") * 10:
        cast.note(text_for(answer))
    monkeypatch.setattr(applying, "CHUNK_NOTES", 2)
    real = applying.Applier.apply

    class Chunks:
        begun, before = [], {}

    def watched(applier, chunk, tick):
        Chunks.begun.append(chunk[0])
        Chunks.before.get(len(Chunks.begun), lambda: None)()
        real(applier, chunk, tick)

    monkeypatch.setattr(applying.Applier, "apply", watched)
    return Chunks


def crash():
    raise MemoryError


def test_applying_resumes_after_a_crash_without_duplicates(cast, version, chunks):
    chunks.before[4] = crash
    start_applying(by=cast.researcher, version=version)
    run_waiting_jobs()
    assert version.predictions.count() == 6
    with pytest.raises(UserError, match="not finished"):
        downloads.export(cast.researcher, version, "notes")
    assert len(applied(cast, version)) == version.predictions.count() == 20
    assert len(chunks.begun) == 11


def test_another_worker_takes_chunks_and_users_see_one_job(cast, version, chunks):
    job, seen = start_applying(by=cast.researcher, version=version), []
    chunks.before[2] = lambda: run_job(job.pk, queue="data")
    chunks.before[6] = lambda: seen.extend(statuses(cast.researcher, list(Job.objects.filter(kind="apply"))))
    run_job(job.pk, queue="models")
    assert [(each.state, each.message) for each in seen] == [("running", "About 10 of 20 notes")]
    assert len(chunks.begun) == len(set(chunks.begun)) == 10
    assert (Job.with_chunks.get(kind="apply").state, version.predictions.count()) == ("done", 20)


def test_progress_does_not_go_back_when_a_slow_chunk_reports(cast, version, chunks, monkeypatch):
    monkeypatch.setattr("annotation.jobs.running._PROGRESS_SECONDS", 0)
    job = start_applying(by=cast.researcher, version=version)
    chunks.before[1] = lambda: run_job(job.pk, queue="data")
    chunks.before[4] = lambda: Job.objects.create(project=cast.project, kind="apply", queue="any")
    run_job(job.pk, queue="models")
    assert Job.objects.get(pk=job.pk).step == "About 6 of 20 notes"


def test_a_model_is_not_loaded_again_for_each_chunk(cast, version, chunks, monkeypatch):
    loads, real = [], applying.files.load
    monkeypatch.setattr(applying.files, "load", lambda version: loads.append(1) or real(version))
    applied(cast, version)
    assert len(loads) <= 2


class Killed(BaseException):
    pass


def kill():
    raise Killed


@pytest.mark.parametrize(("kills", "state", "predicted"), [(1, "done", 20), (MAX_ATTEMPTS, "failed", 2)])
def test_the_chunk_of_a_dead_worker_runs_again_but_not_for_ever(
    cast, version, chunks, kills, state, predicted
):
    job = start_applying(by=cast.researcher, version=version)
    for number in range(kills):
        chunks.before[2 + number] = kill
        with pytest.raises(Killed):
            run_job(job.pk)
        recover(Job.with_chunks.all())
    run_job(job.pk)
    assert (Job.with_chunks.get(kind="apply").state, version.predictions.count()) == (state, predicted)


def paused_for_an_import(cast, version, chunks):
    job = start_applying(by=cast.researcher, version=version)
    chunks.before[3] = lambda: Job.objects.create(project=cast.project, kind="import", queue="data")
    run_job(job.pk, queue="data")
    assert version.predictions.count() == 6
    return Job.objects.get(pk=job.pk)


def test_a_worker_leaves_chunks_for_an_import_and_returns_to_them(cast, version, chunks):
    job = paused_for_an_import(cast, version, chunks)
    assert (next_split_job("data"), next_split_job("models")) == (None, job.pk)
    Job.objects.filter(kind="import").update(state="running")
    assert statuses(cast.researcher, [job])[0].message.startswith("Paused for other work")
    Job.objects.filter(kind="import").update(state="done")
    run_job(next_split_job("data"), queue="data")
    assert version.predictions.count() == 20 and len(chunks.begun) == 10


def test_a_paused_job_is_cancelled_at_once(cast, version, chunks):
    cancel_job(by=cast.researcher, job=paused_for_an_import(cast, version, chunks))
    assert Job.with_chunks.get(kind="apply").state == "cancelled"


def test_an_older_run_does_not_overwrite_a_newer_table_of_patients(cast, version):
    cast.note(URGENT, patient="p")
    applied(cast, version)
    real = (older := applying.Applier(version))._of_patients

    def overtaken(index_dates):
        rows = real(index_dates)
        set_window(by=cast.researcher, model=type(version.model).objects.get(), days_before=1, days_after=1)
        run_waiting_jobs()
        return rows

    older._of_patients = overtaken
    older.roll_up_patients(lambda share, step: None)
    assert version.patients.get().label == "no index date"


def test_cancelling_stops_the_chunks_too(cast, version, chunks, monkeypatch):
    monkeypatch.setattr("annotation.jobs.running._PROGRESS_SECONDS", 0)
    job = start_applying(by=cast.researcher, version=version)
    chunks.before[3] = lambda: cancel_job(by=cast.researcher, job=job)
    run_waiting_jobs()
    assert (Job.objects.get(pk=job.pk).state, version.predictions.count()) == ("cancelled", 4)
    assert not job.chunks().exists()


def test_the_live_version_reads_newly_imported_notes(cast, version):
    for key in ("a", "b"):
        import_notes(
            by=cast.researcher, records=[NoteRecord(key, "p", f"{key}. {URGENT}")], report=TransferReport()
        )
    finish(Job.objects.get(kind="apply"))
    assert list(version.predictions.values_list("label", flat=True)) == ["yes", "yes"]


def test_a_patient_is_rolled_up_again_when_one_of_their_notes_is_erased(cast, version):
    urgent = cast.note(URGENT, patient="p")
    cast.note(CALM, patient="p")
    applied(cast, version)
    assert version.patients.get().label == "yes"
    erase_note(by=cast.researcher, note=urgent)
    run_job(Job.objects.get(kind="apply", state=Job.State.WAITING).pk)
    assert version.patients.get().label == "no"


def patients_from(cast, table, **options):
    return import_patients(by=cast.researcher, source=Source.of_bytes("p.csv", table.encode()), **options)


def test_a_patient_without_a_note_in_the_window_is_never_no(cast, version):
    for patient, day, text in [
        ("edge", 20, URGENT),
        ("edge", 11, CALM),
        ("calm", 9, URGENT),
        ("calm", 10, CALM),
        ("late", 21, URGENT),
        ("undated", None, URGENT),
        ("unplaced", 15, URGENT),
    ]:
        cast.note(text, patient=patient, date=day and date(2024, 3, day))
    applied(cast, version)
    rows = "".join(f"{key},2024-03-15\n" for key in ("edge", "calm", "late", "undated", "unseen"))
    patients_from(cast, "patient_id,index_date\n" + rows)
    set_window(by=cast.researcher, model=version.model, days_before=5, days_after=5)
    run_waiting_jobs()
    assert [[row[0], *row[2:5]] for row in downloads.export(cast.researcher, version, "patients")] == [
        ["edge", 2, "yes", 1],
        ["calm", 1, "no", 0],
        ["late", 0, "no notes", None],
        ["undated", 0, "no notes", None],
        ["unplaced", 0, "no index date", None],
        ["unseen", 0, "no notes", None],
    ]


def test_a_patient_table_takes_the_spellings_that_a_label_sheet_does(cast):
    patients_from(cast, "patient_id,urgent,Drug\n01,1.0,#DIV/0!\n02,0E+00,Yes.\n")
    assert dict(cast.project.patients.values_list("key", "answers")) == {
        "01": {"urgent": ["yes"]},
        "02": {"urgent": ["no"], "Drug": ["yes"]},
    }


def test_a_patient_table_is_read_as_people_type_it(cast):
    cast.note(CALM, patient="01")
    table = "Cohort\n\nMRN;Index Date;URGENT;Drug\n01;13.02.2024; Yes ;\n02;01.03.2024;0;TRUE\n"
    table += "03;;maybe;\n04;;yes;\n04;;no;\nTotal;;;\n"
    report = patients_from(cast, table, reserve_for="test")
    assert list(
        cast.project.patients.order_by("key").values_list("key", "index_date", "answers", "split")
    ) == [
        ("01", date(2024, 2, 13), {"urgent": ["yes"]}, "test"),
        ("02", date(2024, 3, 1), {"urgent": ["no"], "Drug": ["yes"]}, "test"),
    ]
    assert [entry.line for entry in report.examples] == [6, 8, 9]
    patients_from(cast, "patient_id,urgent,Drug\n01,,no\n", reserve_for="validation")
    patient = cast.project.patients.get(key="01")
    assert (patient.answers, patient.split) == ({"urgent": ["yes"], "Drug": ["no"]}, "test")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("patient_id,index_date\n01,03/04/2024\n", "day first or month first"),
        ("patient_id,index_date\n1,2024-03-04\n", "leading zeros"),
        ("patient_id,colour\n01,red\n", "no column index_date"),
    ],
)
def test_an_unusable_patient_table_changes_nothing(cast, table, cause):
    cast.note(CALM, patient="01")
    with pytest.raises(UserError, match=cause):
        patients_from(cast, table)
    assert cast.project.patients.get().index_date is None
