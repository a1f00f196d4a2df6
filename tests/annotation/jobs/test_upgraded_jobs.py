"""Jobs that were under way when Goldnote 0.1 was stopped."""

import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.installation import ROOT, Installation

UNDER_WAY = """
INSERT INTO annotation_job (
    id, project_id, kind, queue, state, parameters, title, progress, step, result, error, attempts, worker,
    cancel_requested, created_at, heartbeat_at
)
SELECT column1, model.project_id, column2, column3, column4,
    json_object('job', 901, 'model', model.id, 'version', version.id),
    'A job', 0, '', '{"pauses": 1}', '', 2, 'host:1', 0, '2020-01-01', '2020-01-01'
FROM (VALUES
    (901, 'apply', 'models', 'running'), (902, 'help_between_imports', 'data', 'running'),
    (903, 'help', 'models', 'waiting')
), (SELECT * FROM models_app_modelversion ORDER BY id LIMIT 1) AS version
JOIN models_app_model AS model ON model.id = version.model_id;
INSERT INTO models_app_piece (job_id, holder_id, body) VALUES (901, 902, '[1, 2, 2]');
DELETE FROM models_app_prediction;
"""
RECOVER = """
import json
from annotation.jobs.recovery import Sweeper
from tests.cast import run_waiting_jobs
sweeper = Sweeper()
sweeper.sweep()
sweeper.sweep()
run_waiting_jobs()
jobs = Job.with_chunks.filter(pk__gt=900).values_list("pk", "state")
print(json.dumps([list(jobs), Prediction.objects.count() == Note.objects.count()]))
"""


@pytest.mark.slow
def test_an_apply_of_the_first_release_finishes_without_its_helpers(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/stored/0.1/backup.zip") as backup:
        backup.extractall(tmp_path)
    with closing(
        sqlite3.connect((tmp_path / "database.sqlite3").rename(tmp_path / "goldnote.sqlite3"))
    ) as old:
        old.executescript(UNDER_WAY)
    assert Installation(tmp_path).python(RECOVER) == [[[901, "done"]], True]
