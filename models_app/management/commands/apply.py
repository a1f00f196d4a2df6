import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from annotation.access import visibility
from annotation.access.actor import Actor
from annotation.errors import UserError
from annotation.formats.files.sources import find_sources
from annotation.formats.files.spreadsheets import Cell, csv_lines, write_csv
from annotation.formats.limits import ID_CHARACTERS
from annotation.formats.notes.columns import NoteOptions
from annotation.formats.notes.reader import read_notes
from annotation.formats.records import NoteRecord, TransferReport
from annotation.management.base import GoldnoteCommand
from models_app import access
from models_app.models import ModelVersion
from models_app.predictions import downloads
from models_app.predictions.actions import applying_order


class _KeepingUnread(TransferReport):
    """A note that an import would leave out, such as an empty one, still gets its row."""

    def __init__(self, *listeners: Any) -> None:
        super().__init__(*listeners)
        self._unread: list[NoteRecord] = []

    def skip(self, note: NoteRecord, cause: str) -> None:
        super().skip(note, cause)
        if 0 < len(note.note_id) <= ID_CHARACTERS:
            self._unread.append(NoteRecord(note.note_id, note.patient_id, ""))

    def among(self, usable: Iterable[NoteRecord]) -> Iterator[NoteRecord]:
        """All notes in the file's order, the unread ones without text. None, if none is usable."""
        note = None
        for note in usable:
            yield from self._unread
            self._unread.clear()
            yield note
        if note is not None:
            yield from self._unread


class Command(GoldnoteCommand):
    help = "Apply a model's live version, and write a row for each note."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("model")
        parser.add_argument("-o", "--output", required=True, metavar="FILE.csv", help="- is standard output")
        parser.add_argument(
            "--notes", metavar="TABLE", type=Path, help="read these notes, without importing them"
        )
        for column in ("id", "patient", "text"):
            parser.add_argument(f"--{column}", metavar="COL", help="a column of --notes")
        parser.add_argument("--number", type=int, help="use this version, not the live one")
        parser.add_argument(
            "--patients", action="store_true", help="write a row for each of the project's patients"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        by = visibility.operator_for(options["project"])
        version, output = _version(by, options["model"], options["number"]), Path(options["output"])
        level: downloads.Level = "patients" if options["patients"] else "notes"
        if output.is_dir() or not output.parent.is_dir():
            raise UserError(f"{output} cannot be written: name a file in a folder that exists.")
        if options["notes"] and options["patients"]:
            raise UserError("--patients is for the project's own notes, so leave out --notes.")
        if options["notes"] and output.resolve() == options["notes"].resolve():
            raise UserError("The predictions would overwrite the notes. Name another file.")
        if options["notes"]:
            rows = self._outside_rows(by, version, options)
        else:
            if not visibility.notes(by).exists():
                raise UserError("The project has no notes. Import some, or name a table with --notes.")
            self.run_job(by=by, **applying_order(by=by, version=version)._asdict())
            version.refresh_from_db()
            rows = downloads.export(by, version, level)
        first = next(rows, None)
        if first is None:
            raise UserError("There is no usable note to apply the model to.")
        header, rows = downloads.header(version, level), chain([first], rows)
        if options["output"] == "-":
            sys.stdout.writelines(csv_lines(header, rows))
            return
        # A run that fails halfway must not leave what looks like a whole table.
        partial = output.with_name(f".{output.name}.partial")
        try:
            write_csv(partial, header, rows)
            partial.replace(output)
        except OSError as error:
            raise UserError(f"{output} cannot be written: {error.strerror}.") from None
        finally:
            partial.unlink(missing_ok=True)
        self.say(f"Wrote the predictions of {version}, to {output}.")

    def _outside_rows(
        self, by: Actor, version: ModelVersion, options: dict[str, Any]
    ) -> Iterator[list[Cell]]:
        from models_app.predictions.chunks import Applier

        sources, applier = find_sources([options["notes"]]), Applier(version)
        # Dates play no part here, so one that is ambiguous must not stop the run.
        columns = NoteOptions(id=options["id"], patient=options["patient"], text=options["text"], date="")
        by.audit("applied model to outside notes", version=version.pk)
        console = Console(stderr=True, markup=False)
        with Progress(
            console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
        ) as bar:
            task = bar.add_task("Reading notes", total=1)
            report = _KeepingUnread(
                lambda entry: self.say(f"No prediction for {entry}"),
                lambda share: bar.update(task, completed=share),
            )
            yield from applier.rows_for(report.among(read_notes(sources, columns, report)))
        for notice in report.notices:
            self.say(notice)


def _version(by: Actor, name: str, number: int | None) -> ModelVersion:
    model = access.model_named(by, name)
    if model is None:
        known = ", ".join(access.models(by).values_list("name", flat=True)) or "none yet"
        raise UserError(f"There is no model “{name}”. Models: {known}.")
    version = model.live if number is None else model.versions.filter(number=number).first()
    if version is None:
        raise UserError(
            f"{model.name} has no {'live version. Train it first' if number is None else 'such version'}."
        )
    return access.require_usable(version)
