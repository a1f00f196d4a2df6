from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone

import tests.sample_jobs.kinds.jobs  # noqa: F401
from annotation.formats.notes.columns import NoteOptions
from annotation.jobs.actions import cancel_job, record_job, start_job
from annotation.jobs.failures import DISK_FULL
from annotation.jobs.recovery import MAX_ATTEMPTS, Sweeper
from annotation.jobs.registry import Run, kind_named
from annotation.jobs.running import run_claimed, run_job
from annotation.models import Job
from annotation.transfer.actions import open_transfer, start_transfer
from goldnote.serving.health import check_all


def start(cast, kind="count notes", **fields):
    job = start_job(by=cast.researcher, kind=kind, title="A job", parameters={})
    Job.objects.filter(pk=job.pk).update(**fields)
    return job


def now(job):
    job.refresh_from_db()
    return job


def silent(cast, **fields):
    long_ago = timezone.now() - timedelta(minutes=1)
    return start(cast, **{"state": "running", "attempts": 1, "heartbeat_at": long_ago} | fields)


def sweep_twice():
    sweeper = Sweeper()
    sweeper.sweep()
    sweeper.sweep()


def test_a_repeated_message_runs_a_job_once(cast):
    job = start(cast)
    run_job(job.pk)
    cast.note("Added later.")
    run_job(job.pk)
    assert (now(job).state, job.attempts, job.result["message"]) == ("done", 1, "0 notes.")


@pytest.mark.parametrize(
    ("kind", "reason"), [("refuse", "There is no gold set yet."), ("fill the disk", DISK_FULL)]
)
def test_a_failure_gives_a_reason_to_act_on(cast, kind, reason):
    job = start(cast, kind)
    run_job(job.pk)
    assert (now(job).state, job.error) == ("failed", reason)


def test_a_job_cancelled_while_waiting_never_runs(cast):
    job = start(cast)
    answer = cast.client(cast.researcher).post(reverse("api_cancel_job", args=[cast.project.pk, job.pk]))
    run_job(job.pk)
    assert answer.json()["state"] == now(job).state == "cancelled"
    assert job.attempts == 0


def test_a_running_job_stops_at_its_next_step(cast):
    job = start(cast, "wait")
    run_job(job.pk, show=lambda share, step: cancel_job(by=cast.researcher, job=job))
    assert now(job).state == "cancelled"


def test_a_silent_job_is_sent_again_but_not_at_the_first_sweep(cast, django_capture_on_commit_callbacks):
    job, sweeper = silent(cast), Sweeper()
    sweeper.sweep()
    assert now(job).state == "running"
    with django_capture_on_commit_callbacks() as sendings:
        sweeper.sweep()
    assert (now(job).state, len(sendings)) == ("waiting", 1)


def test_a_job_that_beats_between_sweeps_is_left_alone(cast):
    job, sweeper = silent(cast), Sweeper()
    sweeper.sweep()
    Job.objects.update(heartbeat_at=timezone.now())
    sweeper.sweep()
    assert now(job).state == "running"


def test_a_run_that_was_given_up_on_changes_nothing(cast):
    job = silent(cast, worker="second")
    run_claimed("first")
    assert (now(job).state, job.result) == ("running", {})


def test_a_job_that_keeps_dying_fails_with_the_likely_cause(cast):
    job = silent(cast, interruptions=MAX_ATTEMPTS - 1)
    sweep_twice()
    assert now(job).state == "failed"
    assert "memory" in job.error


def test_a_killed_commands_job_is_not_handed_to_a_worker(cast):
    job = record_job(by=cast.operator, kind="count notes", title="A job", parameters={})
    Job.objects.update(state="running", heartbeat_at=timezone.now() - timedelta(minutes=1))
    sweep_twice()
    assert now(job).state == "failed"
    assert "Run the command again" in job.error


def test_health_reports_a_queue_that_nobody_serves(cast):
    start(cast)
    assert check_all()["jobs"]
    Job.objects.update(created_at=timezone.now() - timedelta(minutes=5))
    assert not check_all()["jobs"]


def test_a_blind_researcher_gets_only_the_link_of_anothers_job(cast):
    job = start(cast)
    run_job(job.pk)
    colleague = cast.member("colleague", is_researcher=True, is_annotator=True)
    client, url = cast.client(colleague), reverse("api_job", args=[cast.project.pk, job.pk])
    assert client.get(url).json()["message"] == "0 notes."
    cast.batch([cast.note("Fever.")], [colleague])
    assert client.get(url).json()["result"] == {"url": "/"}
    assert b"0 notes" not in client.get(reverse("jobs", args=[cast.project.pk])).content


def test_an_import_killed_at_its_last_step_still_has_its_upload(cast):
    table = ContentFile(b"note_id,text\nn1,Fever.\n", name="notes.csv")
    upload = open_transfer(by=cast.researcher, kind="notes", files=[table])
    job = start_transfer(by=cast.researcher, transfer=upload, options=NoteOptions())
    kind_named(job.kind).function(Run(job.pk, cast.researcher, job.parameters, lambda share, step: None))
    run_job(job.pk)
    upload.refresh_from_db()
    assert (now(job).state, cast.project.notes.count(), upload.files) == ("done", 1, [])


def test_every_module_that_declares_a_job_is_listed(settings):
    root = Path(__file__).parents[3]
    declaring = {
        ".".join(path.relative_to(root).with_suffix("").parts)
        for app in ("annotation", "models_app", "goldnote")
        for path in (root / app).rglob("*.py")
        if "\n@job_kind(" in path.read_text("utf-8")
    }
    assert declaring and declaring <= set(settings.JOB_MODULES)
