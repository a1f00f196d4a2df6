"""A private PostgreSQL and Redis on loopback, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import redis

# Debian keeps the server's programs off PATH.
INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
REDIS_SERVER = shutil.which("redis-server")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return trial.getsockname()[1]


def wait_for(condition, seconds=120, ignoring=()):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except ignoring:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)


class PostgreSQL:
    def __init__(self, durable=False, parent=None):
        self.folder = Path(tempfile.mkdtemp(prefix="goldnote-postgresql-", dir=parent))
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.durable = durable
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody", "cwd": self.folder} if os.name == "posix" and os.geteuid() == 0 else {}

    def __enter__(self):
        if self._as:
            shutil.chown(self.folder, self._as["user"])
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([INITDB, *options, self.folder], check=True, stdout=subprocess.DEVNULL, **self._as)
        self.start()
        self.execute("CREATE ROLE ordinary LOGIN")
        return self

    def start(self):
        server = [Path(INITDB).resolve().with_name("postgres"), "-D", self.folder, "-p", str(self.port)]
        options = ["-h", "127.0.0.1", "-k", "", *([] if self.durable else ["-F"])]
        self.process = subprocess.Popen([*server, *options], stderr=subprocess.DEVNULL, **self._as)
        wait_for(lambda: psycopg.connect(self.url), ignoring=psycopg.OperationalError).close()

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        """Owned by a role with no other rights, as a hospital would give it."""
        name = f"goldnote_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} OWNER ordinary")
        return f"postgresql://ordinary@127.0.0.1:{self.port}/{name}"

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    """It keeps nothing on disk, as in docker-compose.yml: the job table is the truth."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def start(self):
        command = [REDIS_SERVER, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(lambda: self.client().ping(), ignoring=redis.ConnectionError)

    def client(self):
        return redis.Redis.from_url(self.url)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.kill()
