"""docker-compose.yml's own commands, without Docker, and Goldnote behind a TLS proxy."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

import psycopg
import pytest
import requests
import yaml

from tests.installation import ROOT, Installation
from tests.services import free_port, wait_for

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
PUBLIC = "https://goldnote.example.org"
SET_UP = """
from annotation.jobs.actions import start_job
from tests.cast import Cast
by = Cast().operator
for kind in ("count notes", "wait apart"):
    start_job(by=by, kind=kind, title=kind, parameters={})
"""


@contextmanager
def started(site, *arguments):
    process = site.start(*arguments)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_only_the_web_port_is_published_and_only_on_loopback():
    assert {name: service["ports"] for name, service in SERVICES.items() if "ports" in service} == {
        "web": ["127.0.0.1:8000:8000"]
    }


def generate_secrets(root):
    if os.name != "posix":
        pytest.skip("needs a POSIX shell")
    service = SERVICES["make-secrets"]
    for volume in service["volumes"]:
        (root / volume.partition(":/")[2]).mkdir(exist_ok=True)
    script = [part.replace("$$", "$") for part in service["entrypoint"]]
    subprocess.run(script, cwd=root / service["working_dir"].lstrip("/"), check=True)
    return {path.name: path.read_text() for path in root.glob("*/*")}


def test_secrets_are_generated_once(tmp_path):
    secrets = generate_secrets(tmp_path)
    assert generate_secrets(tmp_path) == secrets
    assert len({secrets[f"{name}_password"] for name in ("database", "redis", "superuser")}) == 3
    assert not any(secrets["superuser_password"] in path.read_text() for path in tmp_path.glob("secrets/*"))
    assert len(secrets["database_password"]) == 48
    assert f":{secrets['database_password']}@postgres:" in secrets["database_url"]
    assert secrets["redis.conf"] == f"requirepass {secrets['redis_password']}\n"


@pytest.mark.slow
def test_the_containers_commands_run_jobs_and_serve_behind_tls(tmp_path, postgresql, redis_server):
    secrets, port = generate_secrets(tmp_path), free_port()
    for statement in secrets["role.sql"].splitlines():
        postgresql.execute(statement)
    database = secrets["database_url"].strip().replace("@postgres:5432", f"@127.0.0.1:{postgresql.port}")
    variables = SERVICES["web"]["environment"] | {"GOLDNOTE_URL": PUBLIC}
    for name, url in {"DATABASE_URL_FILE": database, "REDIS_URL_FILE": redis_server.url}.items():
        variables[name] = str(tmp_path / name)
        (tmp_path / name).write_text(f"{url}\n")
    site = Installation(tmp_path / "data", GOLDNOTE_SETTINGS="tests.sample_jobs.settings", **variables)
    here = {"0.0.0.0": "127.0.0.1", "8000": port}
    with ExitStack() as containers:
        for name in ("web", "data-worker", "models-worker", "scheduler"):
            containers.enter_context(
                started(site, *(here.get(word, word) for word in SERVICES[name]["command"][1:]))
            )
        site.python(SET_UP)
        (site.home / "go").touch()
        with psycopg.connect(database, autocommit=True) as connection:
            done = "SELECT count(*) FROM annotation_job WHERE state = 'done'"
            wait_for(lambda: connection.execute(done).fetchone() == (2,))
            assert connection.execute("SHOW is_superuser").fetchone() == ("off",)
        site.run(*SERVICES["scheduler"]["healthcheck"]["test"][2:])

        local = f"http://127.0.0.1:{port}"
        wait_for(lambda: requests.get(f"{local}/health/ready/").ok, ignoring=requests.ConnectionError)
        plain = requests.get(f"{local}/accounts/login/", allow_redirects=False)
        assert plain.headers["Location"] == f"{PUBLIC}/accounts/login/"
        proxied = {"Host": "goldnote.example.org", "X-Forwarded-Proto": "https"}
        headers = requests.get(f"{local}/accounts/login/", headers=proxied, allow_redirects=False).headers
        assert "Secure" in headers["Set-Cookie"]
        assert "max-age=31536000" in headers["Strict-Transport-Security"]

        redis_server.kill()
        health = requests.get(f"{local}/health/")
        assert (health.status_code, health.json()["broker"], health.json()["database"]) == (503, False, True)
