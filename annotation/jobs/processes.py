"""Child processes that never outlive the process that started them, on any system."""

import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from django.conf import settings

_PARENT = "GOLDNOTE_PARENT"


def spawn(*arguments: str) -> subprocess.Popen[bytes]:
    """Run `goldnote ARGUMENTS`, out of reach of the terminal's Ctrl-C: its parent decides when it ends."""
    return subprocess.Popen(
        [sys.executable, "-m", "goldnote", *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GOLDNOTE_HOME": str(settings.HOME), _PARENT: str(os.getpid())},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def kill(child: subprocess.Popen[bytes]) -> None:
    """End a child and all that it started. Killing is safe, because every write is a transaction."""
    if child.poll() is None:
        descendants = _descendants(child.pid)
        child.kill()
        _kill_all(descendants)
    child.wait()


def exit_with_parent() -> None:
    """In a process that `spawn` started, watch for the parent's death, even a sudden one."""
    if pid := os.environ.pop(_PARENT, None):
        exit_with(int(pid))


def exit_with(pid: int) -> None:
    threading.Thread(target=_exit_after, args=[pid], daemon=True).start()


def name_of(pid: int) -> str:
    """The start of each worker name that this process makes, on this host."""
    return f"{socket.gethostname()}:{pid}:"[-80:]


def new_worker_name() -> str:
    """The random part keeps it unique when a container restarts with the same host name and process id."""
    return name_of(os.getpid()) + secrets.token_hex(8)


def _exit_after(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    _kill_all(_descendants(os.getpid()))
    os._exit(1)


def _descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


def _kill_all(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
