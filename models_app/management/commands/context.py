"""`goldnote context`: the ConText axes of given spans."""

import json
import re
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import msgspec

from annotation.errors import UserError
from annotation.formats.files.sources import Source
from annotation.management.base import GoldnoteCommand
from models_app.engines.rules.context import Context
from models_app.engines.rules.cues import built_in_cues
from models_app.engines.rules.settings import AXES


class Line(msgspec.Struct):
    text: str
    start: int
    end: int


class Command(GoldnoteCommand):
    help = "Say whether each span is negated, historical, hypothetical, uncertain or about another person."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help='JSON lines of {"text", "start", "end"}, or - for standard input')

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["file"]
        source = Source.of_bytes("input", sys.stdin.buffer.read()) if name == "-" else Source.of(Path(name))
        # All lines are checked first: leaving one out would shift every answer after it.
        lines = [
            _parsed(line, number)
            for number, line in enumerate(re.split(r"\r\n?|\n", source.text().lstrip("\ufeff")), 1)
            if line.strip()
        ]
        if not lines:
            raise UserError('The file is empty. Each line should be {"text": ..., "start": ..., "end": ...}.')
        context = Context(built_in_cues())
        for line in lines:
            [modifiers] = context.modifiers(line.text, [(line.start, line.end)], own_words=True)
            cues = [
                {
                    "axis": axis,
                    "rule": rule,
                    "text": line.text[start:end],
                    "start": start,
                    "end": end,
                    "scope": scope,
                }
                for axis, rule, (start, end), scope in modifiers
            ]
            axes = {axis: any(modifier.axis == axis for modifier in modifiers) for axis in AXES}
            self.stdout.write(json.dumps({**axes, "cues": cues}))


def _with_plain_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()} | fields


def _parsed(source: str, number: int) -> Line:
    try:
        line = msgspec.convert(json.loads(source, object_hook=_with_plain_keys), Line, strict=False)
    except json.JSONDecodeError:
        raise UserError(f"Line {number} is not JSON. Write one object a line.") from None
    except msgspec.ValidationError as error:
        raise UserError(
            f'Line {number} needs "text", and whole numbers "start" and "end": {error}.'
        ) from None
    if not 0 <= line.start < line.end <= len(line.text):
        raise UserError(
            f"Line {number}: {line.start} to {line.end} is not a span of its text, "
            f"which has {len(line.text)} characters. Count from 0, with the end excluded."
        )
    return line
