"""Notes from a table: one a row, or split over numbered rows as warehouses export them."""

import hashlib
import re
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from itertools import groupby
from pathlib import Path

import msgspec

from annotation.formats import limits
from annotation.formats.dates import DateOrder, date_order, needs_order, parse_date
from annotation.formats.note_columns import MISSING, NoteOptions, note_columns
from annotation.formats.records import NoteRecord, Report
from annotation.formats.sources import Source
from annotation.formats.spreadsheets import XLSX_CHARACTERS, unguarded
from annotation.formats.tables import Row, Table, open_table

_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")
_FOOTER = re.compile(
    r"\W*($|\d+ (rows?|records?|notes?)|(totals?|end of|completion time|generated|exported|printed)\b)",
    re.IGNORECASE,
)
_JOINS = {"nothing": "", "space": " ", "newline": "\n"}


def id_from_text(text: str, patient: str = "") -> str:
    """For a note without an id. It is the same in any file, so importing again adds nothing."""
    return hashlib.sha256(f"{patient}\n{text}".encode(errors="replace")).hexdigest()[:12]


def open_notes(
    source: Source, options: NoteOptions, *, glance: bool = False
) -> AbstractContextManager[Table]:
    return open_table(
        source,
        options.expected(),
        sheet=options.sheet,
        encoding=options.encoding,
        glance=glance,
        header_optional=True,
    )


class SplitNotes:
    """The pieces of notes, which come in any order and from any file, and so wait on disk."""

    def __init__(self, scratch: Path | None) -> None:
        self._scratch = scratch
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._damaged: set[str] = set()

    def add(self, piece: NoteRecord, line: int) -> None:
        if self._folder is None:
            self._folder = tempfile.TemporaryDirectory(dir=self._scratch)
            self._pieces = sqlite3.connect(Path(self._folder.name) / "pieces")
            self._pieces.executescript(
                "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;"
                "CREATE TABLE piece(note, line, body); CREATE INDEX in_order ON piece(note, line);"
            )
        self._pieces.execute(
            "INSERT INTO piece VALUES (?,?,?)", (piece.note_id, line, msgspec.msgpack.encode(piece))
        )

    def damaged(self, note_id: str) -> None:
        self._damaged.add(note_id)

    def joined(self, options: NoteOptions, report: Report) -> Iterator[NoteRecord]:
        if self._folder is None:
            return
        with self._folder, closing(self._pieces):
            # A column such as "seq" that only counts the rows splits nothing.
            any_split = self._pieces.execute("SELECT count(*) > count(DISTINCT note) FROM piece").fetchone()[
                0
            ]
            rows = self._pieces.execute("SELECT note, line, body FROM piece ORDER BY note, line")
            for _, group in groupby(rows, key=lambda row: row[0]):
                note, lines, cause = self._gather(group)
                absent = next((n for n in range(1, len(lines) + 1) if n not in lines and n < max(lines)), 0)
                if absent and any_split and not cause:
                    cause = f"Numbered row {absent} of this note is missing."
                if cause:
                    report.skip(note, cause)
                    continue
                note.text = _JOINS[options.join].join(lines.values())
                report.tally(f"Notes joined from numbered rows, with {options.join} between", len(lines) > 1)
                yield note

    def _gather(self, rows: Iterator[tuple[str, int, bytes]]) -> tuple[NoteRecord, dict[int, str], str]:
        pieces = ((line, msgspec.msgpack.decode(body, type=NoteRecord)) for _, line, body in rows)
        line, note = next(pieces)
        lines, length = {line: note.text}, len(note.text)
        for line, piece in pieces:
            length += len(piece.text)
            if lines.setdefault(line, piece.text) != piece.text:
                return note, lines, f"This note has two different rows numbered {line}."
            if piece.patient_id and piece.patient_id != note.patient_id:
                return note, lines, "The rows of this note name different patients."
            if length > limits.RECORD_BYTES:
                return note, lines, f"The note is longer than {limits.NOTE_CHARACTERS:,} characters."
        return note, lines, "A row of this note is broken." if note.note_id in self._damaged else ""


def table_notes(
    source: Source,
    options: NoteOptions,
    report: Report,
    split: SplitNotes,
    progress: Callable[[float], object],
) -> Iterator[NoteRecord]:
    with open_notes(source, options) as table:
        at = note_columns(table, options)
        if "id" not in at:
            report.notice(f"{source.file_name} has no id column, so each note's id is made from its text.")
        if table.is_numbered:
            report.notice(f"{source.file_name} has no column names, so its first row is read as a note.")
        if table.other_sheets:
            report.notice(f"Read the sheet “{table.sheet}”, and not: {', '.join(table.other_sheets)}.")
        others = [
            (name, index) for index, name in enumerate(table.header) if name and index not in at.values()
        ]
        order = options.date_order
        for count, row in enumerate(_whole_rows(table, at["text"])):
            if count % 200 == 0:
                progress(table.progress())
            cell = {role: unguarded(row.cells[index].strip()) for role, index in at.items() if role != "text"}
            patient = "" if cell.get("patient", "") in MISSING else cell["patient"]
            text = row.cells[at["text"]]
            note_id = cell["id"] if "id" in at else id_from_text(text, patient)
            line = cell.get("line", "").removesuffix(".0")
            if cause := row.problem or _fault(note_id, patient, line):
                report.left_out(source.name, row.number, cause, "" if row.problem else note_id)
                if "line" in at:
                    split.damaged(note_id)
                continue
            note = NoteRecord(note_id, patient, text, file=source.name, line=row.number)
            note.type, note.site = ("" if cell.get(r, "") in MISSING else cell[r] for r in ("type", "site"))
            note.columns = {name: value for name, index in others if (value := row.cells[index].strip())}
            if (date := cell.get("date", "")) not in MISSING:
                if order is None and needs_order(date):
                    order = column_date_order(source, options, at["date"])
                note.date = parse_date(date, order)
                if note.date is None:
                    note.columns[table.header[at["date"]]] = date
                    report.skip(note, "The date cannot be read, so the note comes in without one.")
            if patient.endswith(".0"):
                report.tally("Notes whose patient id ends in .0, which makes 12.0 another patient than 12")
            if len(text) == XLSX_CHARACTERS:
                report.tally("Notes exactly as long as an Excel cell can be, and so probably cut short")
            if "line" in at:
                split.add(note, int(line or 1))
            else:
                yield note


def column_date_order(source: Source, options: NoteOptions, column: int) -> DateOrder:
    with open_notes(source, options) as table:
        cells = ((row.number, row.cells[column].strip()) for row in table.rows if not row.problem)
        return date_order(cells, f"{source.name}, column “{table.header[column]}”")


def _fault(note_id: str, patient: str, line: str) -> str:
    if note_id in MISSING:
        return "The note has no id."
    if _ROUNDED.fullmatch(note_id) or _ROUNDED.fullmatch(patient):
        return "A spreadsheet has rounded an id to a number such as 1.23E+15. Export that column as text."
    if line and not (line.isascii() and line.isdigit() and len(line) < 10):
        return "The row's number within its note is not a whole number."
    return ""


def _whole_rows(table: Table, text_column: int) -> Iterator[Row]:
    """An unquoted line break cuts a note in two, and leaves a short row after it. Neither half is a note."""
    width = len(table.header)
    held: Row | None = None
    quotes_line_breaks = False
    for row in table.rows:
        quotes_line_breaks = quotes_line_breaks or "\n" in row.cells[text_column]
        cut = held is not None and width - held.missing == text_column + 1 and not quotes_line_breaks
        # The second half holds the rest of the text, and the cells that the first half lacks.
        completes = cut and held is not None and 0 < held.missing == width - row.missing - 1 and row.missing
        if not row.problem and (width - row.missing <= text_column or completes):
            row = row._replace(problem="The row has fewer cells than the header.")
            if held and cut and not (held.problem or held.quoted or _FOOTER.match(row.cells[0])):
                cause = "The row below seems to continue this note. Text with line breaks needs quotes."
                held = held._replace(problem=cause)
        if held:
            yield held
        held = row
    if held:
        yield held
