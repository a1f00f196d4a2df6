"""`goldnote serve` and its real workers."""

import json
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
import requests

from tests.installation import Installation, is_gone
from tests.services import wait_for

pytestmark = pytest.mark.slow

SET_UP = """
from tests.cast import Cast
from goldnote.accounts.tokens import create_token
cast = Cast()
cast.note("Seen today: zebra quartz canary.")
print('"%s"' % create_token(user=cast.researcher.member.user, name="test", days=1))
"""
START = """
from annotation.access.visibility import operator_for
from annotation.jobs.actions import start_job
by = operator_for("Study")
print([start_job(by=by, kind=kind, title=kind, parameters={parameters}).pk for kind in {kinds}])
"""


class Site(Installation):
    """An installation with one study, whose workers know the sample jobs."""

    def __init__(self, home, **variables):
        super().__init__(home, GOLDNOTE_SETTINGS="tests.sample_jobs.settings", **variables)
        self.headers = {"Authorization": f"Bearer {self.python(SET_UP)}"}

    def start_jobs(self, *kinds, **parameters):
        return self.python(START.format(kinds=kinds, parameters=parameters))

    def job(self, server, job_id, ready=lambda job: job["is_over"]):
        def read():
            job = requests.get(f"{server.url}/api/projects/1/jobs/{job_id}/", headers=self.headers).json()
            return ready(job) and job

        return wait_for(read, ignoring=requests.ConnectionError)

    def pid_of(self, server, job_id, other_than=None):
        job = self.job(server, job_id, lambda job: job["result"].get("pid") not in (None, other_than))
        return job["result"]["pid"]


def test_an_empty_folder_gives_one_link_and_ctrl_c_leaves_nothing_running(tmp_path):
    site = Installation(tmp_path / "home")
    with site.serving() as server, requests.Session() as browser:
        link = re.search(r"http\S+/first/\S+", server.output.read_text())[0]
        assert browser.get(server.url).url.startswith(f"{server.url}/accounts/login/")
        form = {"username": "founder", "password1": "three plain words", "password2": "three plain words"}
        answer = browser.post(link, form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        assert answer.url == f"{server.url}/"
        assert requests.get(link).status_code == 404
        assert requests.get(f"{server.url}/health/ready/").json() == {"database": True}
        children = wait_for(lambda: server.child("worker", "models") and server.descendants())
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(timeout=60) == 0
    assert all(is_gone(child) for child in children)
    assert site.home.stat().st_mode & 0o077 == 0
    assert link.split("/")[-2] not in "".join(log.read_text() for log in site.home.glob("logs/*"))


def test_jobs_outlive_killed_processes_and_no_process_outlives_serve(tmp_path, stack):
    site = Site(tmp_path / "home", **stack)
    with site.serving() as server:
        training, quick = site.start_jobs("wait apart", "count notes", deaf=True)
        first = psutil.Process(site.pid_of(server, training))
        assert site.job(server, quick)["message"] == "1 notes."
        assert first.parent() == server.child("worker", "models")

        first.parent().kill()
        second = psutil.Process(site.pid_of(server, training, other_than=first.pid))
        wait_for(lambda: is_gone(first))

        requests.post(f"{server.url}/api/projects/1/jobs/{training}/cancel/", headers=site.headers)
        web = server.child("web")
        copies = web.children()
        web.kill()
        wait_for(lambda: all(map(is_gone, copies)))
        assert site.job(server, training)["state"] == "cancelled"
        assert is_gone(second)

        site.pid_of(server, *site.start_jobs("wait apart"))
        everything = server.descendants()
        server.process.kill()
        wait_for(lambda: all(is_gone(process) for process in everything))


@pytest.mark.skipif(sys.platform != "linux" or psutil.cpu_count() < 2, reason="needs Linux and two cores")
def test_the_web_server_starts_afresh_when_one_of_its_processes_dies(tmp_path):
    with Installation(tmp_path / "home").serving() as server:
        web = server.child("web")
        max(web.children(), key=lambda child: child.num_threads()).kill()
        wait_for(lambda: is_gone(web))
        assert wait_for(
            lambda: requests.get(f"{server.url}/health/live/").ok, ignoring=requests.ConnectionError
        )
        assert server.child("web") != web


def test_a_long_write_delays_neither_a_new_web_server_nor_ctrl_c(tmp_path):
    site = Site(tmp_path / "home")
    with site.serving() as server:
        site.start_jobs("write for ever")
        wait_for((site.home / "writing").exists)
        web = server.child("web")
        web.kill()
        wait_for(lambda: server.child("web") not in (None, web))
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(timeout=60) == 0
    assert site.python("print(Job.objects.filter(state='waiting').count())") == 1


def test_a_restart_of_postgresql_is_reported_and_survived(tmp_path, postgresql):
    with type(postgresql)() as database:
        site = Site(tmp_path / "home", DATABASE_URL=database.new_database())
        with site.serving() as server:
            [job] = site.start_jobs("wait apart")
            site.pid_of(server, job)
            database.stop()
            browser = {"goldnote": "a-session-of-some-sort"}
            assert requests.get(f"{server.url}/health/live/", cookies=browser).status_code == 200
            assert requests.get(f"{server.url}/health/", cookies=browser).json()["database"] is False
            database.start()
            (site.home / "go").touch()
            assert site.job(server, job)["state"] == "done"


def test_a_job_runs_through_redis_and_again_when_redis_loses_it(tmp_path, redis_server):
    site = Site(tmp_path / "home", REDIS_URL=redis_server.url)
    sent, lost = site.start_jobs("count notes", "count notes")
    assert redis_server.client().llen("data") == 2
    redis_server.client().lpop("data")
    with site.serving() as server:
        assert site.job(server, sent)["state"] == site.job(server, lost)["state"] == "done"
    assert not (site.home / "broker.sqlite3").exists()


def test_a_note_that_fails_a_job_reaches_no_log_message_or_page(tmp_path):
    site = Site(tmp_path / "home", GOLDNOTE_LOG_LEVEL="DEBUG")
    with site.serving() as server:
        jobs = [site.job(server, job) for job in site.start_jobs("choke on a note", "choke apart")]
    assert [job["state"] for job in jobs] == ["failed", "failed"]
    logs = "".join(log.read_text() for log in site.home.glob("logs/*"))
    failures = [line["errors"] for line in map(json.loads, logs.splitlines()) if "errors" in line]
    assert [[error["type"] for error in errors] for errors in failures] == [["KeyError", "ValueError"]] * 2
    with closing(sqlite3.connect(site.home / "broker.sqlite3")) as broker:
        messages = [json.loads(payload) for (payload,) in broker.execute("SELECT payload FROM kombu_message")]
    assert {message["headers"]["argsrepr"] for message in messages} == {"[1]", "[2]"}
    assert "zebra" not in logs + server.output.read_text() + json.dumps([jobs, messages])


def test_commands_that_start_together_set_the_folder_up_once(tmp_path, stack):
    site = Installation(tmp_path / "new" / "home", **stack)
    code = "from django.conf import settings; print(settings.SECRET_KEY, User.objects.count())"
    commands = [site.start("shell", "-v0", "-c", code, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({command.communicate()[0] for command in commands}) == 1
    assert [command.returncode for command in commands] == [0, 0, 0]


def test_a_large_upload_arrives_whole_when_it_is_sent_without_a_length(tmp_path):
    site = Site(tmp_path / "home")
    table = "note_id,text\n" + "".join(f"upload{n},Note {n}.{' Seen.' * 2000}\n" for n in range(200))
    with site.serving() as server:
        url = f"{server.url}/api/projects/1/imports/notes/"
        form = requests.Request("POST", url, files={"files": ("notes.csv", table)}).prepare()
        headers = site.headers | {"Content-Type": form.headers["Content-Type"]}
        job = requests.post(url, iter([form.body]), headers=headers).json()
        assert site.job(server, job["id"])["state"] == "done"
    assert site.python("print(Note.objects.count())") == 201


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        refusal = Installation(tmp_path).attempt("serve", "--port", other.getsockname()[1])
    assert refusal.returncode == 1
    assert "choose another with --port" in refusal.stderr


@pytest.mark.parametrize("variables", [{}, {"GOLDNOTE_URL": "https://goldnote.example.org"}])
def test_the_deployment_checks_are_clean(tmp_path, variables):
    site = Installation(tmp_path, **variables)
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING")
