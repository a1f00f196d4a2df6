import json
import os
import sqlite3
import subprocess
import tempfile
import uuid
import zipfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from django.db import IntegrityError, connection
from django.db.migrations.recorder import MigrationRecorder

from annotation.errors import UserError
from annotation.models import AuditEntry
from goldnote.backups import upgrade
from goldnote.backups.backup import save_daily_backup
from tests.annotation.transfer.commands import goldnote
from tests.installation import Installation
from tests.stored import STORED
from tests.stored.make import OUTCOMES, PROJECT
from tests.stored.outcomes import outcomes

every_version = pytest.mark.parametrize("stored", STORED, ids=lambda folder: folder.name)

# Each transaction adds a project, its three versions and its audit rows, so a torn copy would show.
KEEP_WRITING = """
from annotation.projects.actions import create_project
for number in range(10**6):
    create_project(user=None, name=f"Written meanwhile {number}")
    if not number:
        print("writing", flush=True)
"""
UPLOAD = """
import json
from django.core.files.base import ContentFile
from annotation.access.visibility import operator_for
from annotation.transfer.actions import open_transfer
files = [ContentFile(b"Has a cough.", "note.txt")]
print(json.dumps(open_transfer(by=operator_for("Study"), kind="notes", files=files).stored(0)))
"""
COUNT = """
from annotation.projects.actions import create_project
create_project(user=None, name="Made after restoring")
made = AuditEntry.objects.filter(action="created project")
print([Project.objects.count(), made.count(), Project.objects.exclude(lexicon_version=None).count()])
"""


def expected(stored):
    return json.loads((stored / "outcomes.json").read_text())


def names(site):
    return site.python("import json; print(json.dumps([p.name for p in Project.objects.order_by('pk')]))")


@every_version
def test_an_earlier_versions_archive_opens(db, stored):
    goldnote("import_project", stored / "archive.zip")
    assert outcomes(PROJECT) == expected(stored)


@pytest.mark.slow
@every_version
def test_a_backup_taken_during_writes_restores_the_same_hashes_reports_and_predictions(
    tmp_path, stack, stored
):
    site, elsewhere = Installation(tmp_path / "home", **stack), Installation(tmp_path / "elsewhere")
    site.run("restore", stored / "backup.zip")
    with site.start("shell", "-v0", "-c", KEEP_WRITING, stdout=subprocess.PIPE) as writer:
        try:
            assert writer.stdout.readline() == "writing\n"
            backup = site.run("backup").strip()
            assert writer.poll() is None
        finally:
            writer.kill()
    elsewhere.run("restore", backup)
    assert elsewhere.python(OUTCOMES) == expected(stored)
    projects, audited, complete = elsewhere.python(COUNT)
    assert projects == audited == complete > 2


@pytest.mark.slow
def test_moving_to_postgresql_keeps_everything(tmp_path, postgresql):
    Installation(tmp_path).run("restore", STORED[-1] / "backup.zip")
    with closing(sqlite3.connect(tmp_path / "goldnote.sqlite3")) as old, old:
        # As if the newest notes had been erased. Their ids stay in the audit log.
        old.execute("UPDATE sqlite_sequence SET seq = 9000 WHERE name = 'annotation_note'")
    site = Installation(tmp_path, DATABASE_URL=postgresql.new_database())
    site.run("move_to_postgresql")
    assert "already has accounts" in site.attempt("move_to_postgresql").stderr
    assert "set DATABASE_URL" in Installation(tmp_path).attempt("create_project", "Astray").stderr
    (tmp_path / "goldnote.sqlite3").unlink()
    assert site.python(OUTCOMES) == expected(STORED[-1])
    with psycopg.connect(site.environment["DATABASE_URL"]) as new:
        assert new.execute("SELECT nextval('annotation_note_id_seq')").fetchone() == (9001,)


@pytest.mark.slow
def test_a_forgotten_variable_gives_no_empty_backup_and_no_restore_to_the_wrong_place(tmp_path, postgresql):
    Installation(tmp_path, DATABASE_URL=postgresql.new_database()).run("create_project", "Precious")
    for command in (["backup"], ["restore", STORED[-1] / "backup.zip"]):
        refused = Installation(tmp_path).attempt(*command)
        assert (refused.returncode, "set DATABASE_URL" in refused.stderr) == (1, True)
    refused = Installation(tmp_path / "another home").attempt("backup")
    assert (refused.returncode, "nothing to back up" in refused.stderr) == (1, True)
    assert not list(tmp_path.rglob("*.zip"))


@pytest.mark.slow
def test_an_empty_postgresql_is_not_taken_up_before_the_move(tmp_path, postgresql):
    Installation(tmp_path).migrated().run("create_project", "Precious")
    early = Installation(tmp_path, DATABASE_URL=postgresql.new_database()).attempt("account")
    assert "move_to_postgresql" in early.stderr
    assert names(Installation(tmp_path)) == ["Precious"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("made_with", "cause"),
    [
        (None, "does not exist"),
        ("", "may not create tables"),
        ("OWNER ordinary ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0", "is in SQL_ASCII"),
    ],
)
def test_an_unfit_postgresql_is_refused_with_the_cause(tmp_path, postgresql, made_with, cause):
    name = f"unfit_{uuid.uuid4().hex}"
    url = f"postgresql://ordinary@127.0.0.1:{postgresql.port}/{name}"
    if made_with is not None:
        postgresql.execute(f"CREATE DATABASE {name} {made_with}")
        with psycopg.connect(url.replace("ordinary@", "postgres@")) as superuser:
            # As it is by default from PostgreSQL 15 on.
            superuser.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    refused = Installation(tmp_path, DATABASE_URL=url).attempt("restore", STORED[-1] / "backup.zip")
    assert cause in refused.stderr
    assert "Traceback" not in refused.stderr


@pytest.mark.slow
def test_a_restore_leaves_no_upload_or_export_that_would_never_expire(tmp_path):
    site = Installation(tmp_path).migrated()
    site.run("create_project", "Study")
    earlier = site.python(UPLOAD)
    backup = site.run("backup").strip()
    site.python(UPLOAD)
    site.run("restore", backup, "--replace")
    assert list(tmp_path.glob("files/transfers/*")) == [tmp_path / "files" / earlier]


@pytest.mark.slow
def test_restoring_over_data_must_be_asked_for_and_can_be_undone(tmp_path, stack):
    site, backup = Installation(tmp_path, **stack).migrated(), STORED[-1] / "backup.zip"
    site.run("create_project", "Precious")
    assert "--replace" in site.attempt("restore", backup).stderr
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    assert "damaged" in site.attempt("restore", tmp_path / "cut.zip", "--replace").stderr
    site.run("restore", backup, "--replace")
    assert names(site) == [PROJECT]
    site.run("restore", *tmp_path.glob("backups/*before-restore*"), "--replace")
    assert names(site) == ["Precious"]
    assert not [path for path in tmp_path.glob("files/**/*") if path.is_file()]


@pytest.mark.slow
def test_a_restore_is_refused_while_goldnote_runs(tmp_path):
    site = Installation(tmp_path).migrated()
    wait = "print('running', flush=True); input()"
    with site.start("shell", "-v0", "-c", wait, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        assert running.stdout.readline() == "running\n"
        refused = site.attempt("restore", STORED[-1] / "backup.zip", "--replace")
        running.communicate("\n")
    assert "Stop the server" in refused.stderr
    assert names(site) == []


@pytest.mark.slow
def test_a_damaged_database_is_set_aside_and_restored_over(tmp_path):
    site, backup = Installation(tmp_path), STORED[-1] / "backup.zip"
    with zipfile.ZipFile(backup) as file:
        whole = file.read("database.sqlite3")
    damaged = whole[: len(whole) // 2]
    (tmp_path / "goldnote.sqlite3").write_bytes(damaged)
    assert "goldnote restore FILE --replace" in site.attempt("serve", "--port", 0).stderr
    site.run("restore", backup, "--replace")
    assert names(site) == [PROJECT]
    assert [path.read_bytes() for path in tmp_path.glob("damaged-*/goldnote.sqlite3")] == [damaged]


def test_the_administrator_sees_when_backups_have_stopped(admin_client, settings, tmp_path):
    def page():
        return admin_client.get("/administration/").text

    settings.BACKUP_FOLDER = tmp_path
    assert "none in the backup folder" in page()
    backup = tmp_path / "goldnote-daily-20200101.zip"
    backup.touch()
    assert "Over two days old" not in page()
    os.utime(backup, (0, 0))
    assert "1 Jan 1970" in page()
    assert "Over two days old" in page()


@pytest.mark.slow
def test_an_upgrade_backs_up_before_it_migrates(tmp_path, stack):
    site = Installation(tmp_path, **stack).migrated()
    site.run("migrate", "goldnote", "zero")
    assert not list(tmp_path.glob("backups/*"))
    assert "backed up to" in site.attempt("create_project", "After").stderr
    (backup,) = tmp_path.glob("backups/*before-upgrade*")
    with (
        zipfile.ZipFile(backup) as file,
        closing(sqlite3.connect(file.extract("database.sqlite3", tmp_path))) as old,
    ):
        tables = {name for (name,) in old.execute("SELECT name FROM sqlite_master")}
    assert "annotation_note" in tables
    assert "goldnote_apitoken" not in tables


def test_an_upgrade_that_keeps_failing_is_backed_up_once(db, settings, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise IntegrityError("Failing row contains (Has a cough)")

    def backups_after_restart():
        with pytest.raises(UserError, match="upgrade failed") as refusal:
            upgrade.upgrade(back_up=True)
        assert "cough" not in str(refusal.value)
        return len(list(tmp_path.glob("*.zip")))

    settings.HOME = settings.BACKUP_FOLDER = tmp_path
    MigrationRecorder(connection).migration_qs.filter(app="goldnote").delete()
    monkeypatch.setattr(upgrade, "call_command", fail)
    monkeypatch.setattr(upgrade, "save_backup", lambda _: Path(tempfile.mkstemp(".zip", dir=tmp_path)[1]))
    assert [backups_after_restart() for _ in range(3)] == [1, 1, 1]
    AuditEntry.objects.create(who="first", action="worked on with the earlier version")
    assert backups_after_restart() == 2


@pytest.mark.slow
def test_the_database_refuses_to_change_the_audit_log_and_newer_data_is_refused(tmp_path, stack):
    site = Installation(tmp_path, **stack).migrated()
    code = """
from django.db import IntegrityError, connection
from django.db.migrations.recorder import MigrationRecorder
AuditEntry.objects.create(who="operator", action="tested")
for change in (lambda: AuditEntry.objects.update(who="nobody"), AuditEntry.objects.all().delete):
    try:
        change()
    except IntegrityError:
        pass
print(AuditEntry.objects.filter(who="operator").count())
MigrationRecorder(connection).record_applied("annotation", "9999_from_the_future")
"""
    assert site.python(code) == 1
    assert "newer Goldnote" in site.attempt("backup").stderr


@pytest.mark.django_db(transaction=True)
def test_one_backup_is_taken_a_day_and_the_newest_are_kept(settings, tmp_path):
    settings.BACKUP_FOLDER, settings.DAILY_BACKUPS = tmp_path, 2
    older = [
        tmp_path / f"goldnote-{name}.zip" for name in ("daily-20200101", "daily-20200102", "manual-20200101")
    ]
    for path in older:
        path.touch()
        os.utime(path, (0, 0))
    todays = save_daily_backup()
    assert save_daily_backup() is None
    assert set(tmp_path.iterdir()) == {todays, *older[1:]}
