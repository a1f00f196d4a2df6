"""The `goldnote` command. `manage.py` runs it too."""

import io
import os
import sys
import tempfile
from contextlib import ExitStack
from importlib.metadata import version

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands, load_command_class

from goldnote import OWN_APPS, home

# These need no database, or look after it themselves.
_WITHOUT_SET_UP = {
    *("check", "context", "health", "help", "makemigrations", "showmigrations", "spectacular"),
    *("restore", "move_to_postgresql", "run_claimed_job"),
}


def main() -> None:
    _write_utf8()
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(version("goldnote"))
        return
    try:
        if arguments[:1] == ["demo"]:
            home.enter_demo()
        os.environ["DJANGO_SETTINGS_MODULE"] = os.environ.get("GOLDNOTE_SETTINGS", "goldnote.settings")
        django.setup()
    except OSError as error:
        raise SystemExit(f"The data folder cannot be used: {error}. Set GOLDNOTE_HOME to another.") from None
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_overview())
        return

    from annotation.erasure.scratch import scratch_folder
    from annotation.jobs.processes import exit_with_parent
    from goldnote.backups.upgrade import prepare_database

    exit_with_parent()
    asks_for_help = "-h" in arguments or "--help" in arguments
    try:
        with ExitStack() as held:
            tempfile.tempdir = str(held.enter_context(scratch_folder()))
            if arguments[0] in get_commands().keys() - _WITHOUT_SET_UP and not asks_for_help:
                held.enter_context(home.in_use(settings.HOME))
                prepare_database()
            execute_from_command_line(["goldnote", *arguments])
    except KeyboardInterrupt:
        raise SystemExit(130) from None


def _write_utf8() -> None:
    """A pipe or file would otherwise get the locale's encoding, which cannot hold every note."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            # Windows would turn a CSV's CRLF into CR CR LF.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")


def _overview() -> str:
    lines = ["Usage: goldnote COMMAND [options]. `goldnote COMMAND --help` explains one.", ""]
    for name, app in sorted(get_commands().items()):
        if app in OWN_APPS and (summary := load_command_class(app, name).help):
            lines.append(f"  {name:20}{summary.splitlines()[0]}")
    return "\n".join([*lines, "", f"Data folder (GOLDNOTE_HOME): {home.find()}"])
