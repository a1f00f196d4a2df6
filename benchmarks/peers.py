"""doccano, Label Studio and Goldnote as running servers, for benchmarks that compare them.

GOLDNOTE_PEERS names a folder with the virtual environments `doccano` and `label-studio`. doccano also needs
marshmallow<4, setuptools<81 and numpy<2. Both call outside hosts, so they run only where there is nothing
but loopback.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from tests.installation import Installation
from tests.services import free_port

USER, PASSWORD = "researcher@example.org", secrets.token_hex(12)
_PATIENCE = 3600


def _only_loopback() -> bool:
    return [name for name, card in psutil.net_if_stats().items() if card.isup] == ["lo"]


def enter_private_network() -> None:
    """Start this program again in a network namespace of its own, unless it is in one."""
    if not _only_loopback():
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.orig_argv[1:]]
        # Root needs no mapping, and with one could not run PostgreSQL as another user.
        os.execvp("unshare", ["unshare", *["--map-root-user"] * bool(os.geteuid()), "--net", *inside])


def _environment_of(name: str) -> Path:
    folder = Path(os.environ.get("GOLDNOTE_PEERS", "peers")).absolute() / name
    if not folder.is_dir():
        raise SystemExit(f"There is no {folder}. {__doc__.splitlines()[2]}")
    if not _only_loopback():
        raise SystemExit("Call enter_private_network() before starting a peer.")
    return folder


class Server:
    def __init__(self, url: str, processes: Sequence[subprocess.Popen[Any]], authorization: str = "") -> None:
        self.url = url
        self.headers = {"Authorization": authorization} if authorization else {}
        self._roots = [psutil.Process(process.pid) for process in processes]
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def open(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        request = urllib.request.Request(self.url + path, body, self.headers | (headers or {}), method=method)
        return self._opener.open(request, timeout=_PATIENCE)

    def call(self, method: str, path: str, content: object = None) -> Any:
        body = None if content is None else json.dumps(content).encode()
        with self.open(method, path, body, {"Content-Type": "application/json"}) as reply:
            return json.loads(reply.read() or "null")

    def upload(self, path: str, field: str, file: Path, **fields: str) -> bytes:
        edge = secrets.token_hex()
        part = f"--{edge}\r\nContent-Disposition: form-data; name="
        plain = "".join(f'{part}"{name}"\r\n\r\n{value}\r\n' for name, value in fields.items())
        start = f'{plain}{part}"{field}"; filename="{file.name}"\r\n\r\n'.encode()
        end = f"\r\n--{edge}--\r\n".encode()
        headers = {
            "Content-Type": f"multipart/form-data; boundary={edge}",
            "Content-Length": str(len(start) + file.stat().st_size + len(end)),
        }
        with file.open("rb") as content:
            body = (
                block for part in ([start], iter(lambda: content.read(1 << 20), b""), [end]) for block in part
            )
            with self.open("POST", path, body, headers) as reply:
                return bytes(reply.read())

    def download(self, path: str, target: Path) -> None:
        with self.open("GET", path) as reply, target.open("wb") as file:
            shutil.copyfileobj(reply, file)

    def processes(self) -> list[psutil.Process]:
        return [process for root in self._roots for process in (root, *root.children(recursive=True))]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in self.processes())

    def wait_until_up(self, path: str) -> None:
        for _ in range(_PATIENCE):
            with suppress(OSError):
                self.open("GET", path).close()
                return
            if any(root.status() == psutil.STATUS_ZOMBIE for root in self._roots):
                break
            time.sleep(0.5)
        raise SystemExit(f"The server at {self.url} did not start.")

    def poll(self, path: str, flag: str) -> Any:
        """Ask less often as time passes, so that asking costs a slow job no more than a fast one."""
        started, failures = time.monotonic(), 0
        while True:
            try:
                if (state := self.call("GET", path))[flag]:
                    return state
            except urllib.error.HTTPError as error:
                # doccano can answer 500 while its own long import is under way.
                failures += 1
                if error.code != 500 or not isinstance(self, Doccano) or failures > 200:
                    raise
            time.sleep(max(0.05, (time.monotonic() - started) / 40))


@contextmanager
def _running(
    commands: Sequence[Sequence[object]], folder: Path, environment: dict[str, str]
) -> Iterator[list[Any]]:
    with (folder / "output.txt").open("a") as output:
        options: dict[str, Any] = {"cwd": folder, "env": environment, "stdout": output, "stderr": output}
        processes = [subprocess.Popen(list(map(str, command)), **options) for command in commands]
    try:
        yield processes
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                root = psutil.Process(process.pid)
                for each in (*root.children(recursive=True), root):
                    each.kill()
            process.wait()


def _plain_environment(folder: Path) -> dict[str, str]:
    folder.mkdir(parents=True, exist_ok=True)
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder), "LANG": "C.UTF-8"}


class Doccano(Server):
    def new_project(self, labels: Sequence[str] = (), **settings: object) -> int:
        kind = {"project_type": "SequenceLabeling", "resourcetype": "SequenceLabelingProject"}
        project = {"name": "Study", "description": "Study", "allow_overlapping": True, **kind, **settings}
        id: int = self.call("POST", "/v1/projects", project)["id"]
        for label in labels:
            self.call("POST", f"/v1/projects/{id}/span-types", {"text": label})
        return id

    def import_file(self, project: int, jsonl: Path, task: str = "SequenceLabeling") -> None:
        upload = self.upload("/v1/fp/process/", "filepond", jsonl).decode()
        order = {
            "uploadIds": [upload],
            "format": "JSONL",
            "task": task,
            "column_data": "text",
            "column_label": "label",
        }
        state = self._finish(self.call("POST", f"/v1/projects/{project}/upload", order))
        assert not state["result"]["error"], state

    def export_file(self, project: int, target: Path) -> None:
        started = self.call("POST", f"/v1/projects/{project}/download", {"format": "JSONL"})
        self._finish(started)
        self.download(f"/v1/projects/{project}/download?taskId={started['task_id']}", target)

    def _finish(self, started: dict[str, str]) -> Any:
        state = self.poll(f"/v1/tasks/status/{started['task_id']}", "ready")
        assert not state["error"], state
        return state


@contextmanager
def doccano(folder: Path) -> Iterator[Doccano]:
    programs, port = _environment_of("doccano") / "bin", free_port()
    backend = next(programs.parent.glob("lib/*/site-packages/backend"))
    environment = _plain_environment(folder) | {
        **{"DOCCANO_HOME": str(folder), "MEDIA_ROOT": str(folder / "media"), "SECRET_KEY": PASSWORD},
        **{"DATABASE_URL": f"sqlite:///{folder}/db.sqlite3", "STANDALONE": "True", "C_FORCE_ROOT": "1"},
        "DJANGO_SETTINGS_MODULE": "config.settings.production",
        "PYTHONPATH": str(backend),
    }
    for arguments in (["init"], ["createuser", "--username", USER, "--password", PASSWORD]):
        subprocess.run([programs / "doccano", *arguments], env=environment, check=True, capture_output=True)
    # Its own `webserver` binds every address.
    web = [
        programs / "gunicorn",
        "--bind",
        f"127.0.0.1:{port}",
        "--workers",
        2,
        "--timeout",
        0,
        "config.wsgi",
    ]
    with _running([web, [programs / "doccano", "task"]], folder, environment) as processes:
        server = Doccano(f"http://127.0.0.1:{port}", processes)
        server.wait_until_up("/v1/health/")
        key = server.call("POST", "/v1/auth/login/", {"username": USER, "password": PASSWORD})["key"]
        server.headers["Authorization"] = f"Token {key}"
        yield server


class LabelStudio(Server):
    def new_project(self, labels: Sequence[str] = (), more: str = "") -> int:
        choices = "".join(f'<Label value="{label}"/>' for label in labels)
        view = f'<View><Labels name="label" toName="text">{choices}</Labels><Text name="text" value="$text"/>'
        project = {"title": "Study", "label_config": f"{view}{more}</View>"}
        id: int = self.call("POST", "/api/projects/", project)["id"]
        return id

    def import_file(self, project: int, file: Path) -> None:
        self.upload(f"/api/projects/{project}/import", "file", file)

    def export_file(self, project: int, target: Path) -> None:
        self.download(f"/api/projects/{project}/export?exportType=JSON", target)


@contextmanager
def label_studio(folder: Path) -> Iterator[LabelStudio]:
    program, port, token = (
        _environment_of("label-studio") / "bin/label-studio",
        free_port(),
        secrets.token_hex(20),
    )
    environment = _plain_environment(folder) | {
        **{"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "FEATURE_FLAGS_OFFLINE": "true"},
        **{"SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": "", "LABEL_STUDIO_ENABLE_LEGACY_API_TOKENS": "true"},
    }
    command = [
        program,
        "start",
        "--no-browser",
        "--internal-host",
        "127.0.0.1",
        "--port",
        port,
        "--data-dir",
        folder,
    ]
    account = ["--username", USER, "--password", PASSWORD, "--user-token", token, "--enable-legacy-api-token"]
    with _running([[*command, *account]], folder, environment) as processes:
        server = LabelStudio(f"http://127.0.0.1:{port}", processes, f"Token {token}")
        server.wait_until_up("/health")
        yield server


class Goldnote(Server):
    site: Installation

    def new_project(self) -> int:
        id: int = self.site.python(
            "from annotation.projects.actions import create_project\n"
            f"print(create_project(user=User.objects.get(), name='{secrets.token_hex(4)}').project.pk)"
        )
        return id

    def finish(self, project: int, job: dict[str, Any]) -> Any:
        state = self.poll(f"/api/projects/{project}/jobs/{job['id']}/", "is_over")
        assert state["state"] == "done", state
        return state["result"]

    def import_file(self, project: int, file: Path, kind: str = "notes", **fields: str) -> Any:
        started = self.upload(f"/api/projects/{project}/imports/{kind}/", "files", file, **fields)
        return self.finish(project, json.loads(started))

    def export_file(self, project: int, target: Path, **options: str) -> None:
        started = self.call("POST", f"/api/projects/{project}/exports/", options)
        self.download(self.finish(project, started)["file_url"], target)


@contextmanager
def goldnote(folder: Path) -> Iterator[Goldnote]:
    site = Installation(folder)
    token = site.python(
        "import json; from goldnote.accounts.tokens import create_token\n"
        f"user = User.objects.create_user('{USER}', password='{PASSWORD}')\n"
        "print(json.dumps(create_token(user=user, name='benchmark', days=1)))"
    )
    with site.serving() as running:
        server = Goldnote(running.url, [running.process], f"Bearer {token}")
        server.site = site
        yield server
