"""Goldnote as its users run it: commands and a server in processes of their own, on a data folder."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from goldnote.home import DATABASE_FILE
from tests.services import wait_for

ROOT = Path(__file__).parents[1]


class Installation:
    def __init__(self, home, **variables):
        self.home = Path(home)
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GOLDNOTE_")
            and name not in ("DATABASE_URL", "REDIS_URL", "DJANGO_ALLOW_ASYNC_UNSAFE")
        }
        self.environment = inherited | {"GOLDNOTE_HOME": str(home)} | variables

    def migrated(self):
        """Skip the first set-up, which takes seconds, by copying an empty SQLite database."""
        if "DATABASE_URL" not in self.environment:
            self.home.mkdir(parents=True, exist_ok=True)
            shutil.copy(_empty_database(), self.home)
        return self

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "goldnote", *map(str, arguments)]
        return subprocess.Popen(command, cwd=ROOT, env=self.environment, text=True, **options)

    def attempt(self, *arguments):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate(timeout=900)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def python(self, code):
        """Run code with every model imported, and return what it prints, read as JSON."""
        output = self.run("shell", "--verbosity", "0", "--command", code)
        return json.loads(output) if output else None

    @contextmanager
    def serving(self, port=0, output=None, command="serve"):
        output = output or self.home.with_name(f"{self.home.name}-output.txt")
        with output.open("w") as file:
            process = self.start(command, "--port", port, stdout=file, stderr=file)
        try:
            wait_for(lambda: "Ctrl-C" in output.read_text() or process.poll() is not None, seconds=600)
            assert process.poll() is None, output.read_text()
            yield Server(process, output)
        finally:
            process.terminate()
            process.wait(timeout=120)


@cache
def _empty_database():
    site = Installation(tempfile.mkdtemp(prefix="goldnote-template-"))
    atexit.register(shutil.rmtree, site.home, ignore_errors=True)
    site.python("from django.db import connection; connection.close()")
    return site.home / DATABASE_FILE


class Server:
    def __init__(self, process, output):
        self.process, self.output = process, output
        self.url = re.search(r"running at (\S+)/", output.read_text())[1]

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, *words):
        """The process that `serve` started with these words, if it is up."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if child.cmdline()[3 : 3 + len(words)] == list(words):
                    return child
        return None


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
