"""Messages for failures that the user did not cause. An exception's own message could quote a note."""

import errno

from django.db import OperationalError

DISK_FULL = "The server's disk is full. Ask the administrator to free some space, then try again."


def is_disk_full(error: BaseException | None) -> bool:
    while error:
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            or getattr(error, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
            or getattr(error, "sqlstate", None) == "53100"
        ):
            return True
        error = error.__cause__ or error.__context__
    return False


def reason_for(error: BaseException) -> str:
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Try again with fewer notes, or ask the administrator for more."
    if isinstance(error, OperationalError):
        return (
            "The database was busy or could not be reached. Try again; if it lasts, tell the administrator."
        )
    return (
        f"Goldnote met a fault of its own ({type(error).__name__}). "
        "Tell the administrator, whose log says where."
    )
