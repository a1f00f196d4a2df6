"""Runs Goldnote's commands in this process."""

import io
import json
from typing import NamedTuple

from django.core.management import call_command


class Output(NamedTuple):
    result: str
    remarks: str


def goldnote(*arguments):
    result, remarks = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=result, stderr=remarks)
    return Output(result.getvalue(), remarks.getvalue())


def exported(folder, project, *what):
    """The lines of a JSONL export, by note id."""
    goldnote("export", project, *what, "--format", "jsonl", "-o", folder / "out.jsonl")
    lines = map(json.loads, (folder / "out.jsonl").read_text("utf-8").splitlines())
    return {line["note_id"]: line for line in lines}


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))
