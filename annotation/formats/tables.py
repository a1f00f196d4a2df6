"""Any table as users really save it, streamed as a header and rows of text."""

import datetime
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from statistics import median_low
from typing import IO

import msgspec

from annotation.errors import UserError
from annotation.formats import json_records, limits
from annotation.formats.delimited import Row, delimited_rows
from annotation.formats.first_rows import judge_first_row, reads_as_prose
from annotation.formats.json_records import JsonRecords
from annotation.formats.json_tables import json_rows
from annotation.formats.sources import Source, decode
from annotation.formats.workbooks import Layout, inspect_workbook

__all__ = ["SUFFIXES", "Row", "Table", "header_key", "open_table"]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".parquet", *WORKBOOKS, *json_records.SUFFIXES)
_SEPARATORS = ",;\t|"
_TOP_ROWS = 40
_REORDERED = (
    "A second header above this row has the columns in another order. Save these rows as their own file."
)
_JSON = msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def header_key(name: str) -> str:
    """The same for "Note ID", "note_id" and "NoteId"."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass
class Table:
    name: str
    # Trimmed, and "" for a column without a name.
    header: list[str]
    # Each as wide as the header, with cells untrimmed. Empty rows and repeated headers are skipped.
    rows: Iterator[Row]
    # The share of the file that has been read.
    progress: Callable[[], float]
    sheet: str = ""
    other_sheets: list[str] = field(default_factory=list)
    # False where the first row could be data, which no message may quote.
    surely_headed: bool = True
    # The file has no header, so the columns are named by their numbers.
    is_numbered: bool = False

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has, however it is spelt."""
        keys = [header_key(name) for name in self.header]
        for name in names:
            for wanted, among in ((name.strip(), self.header), (header_key(name), keys)):
                if wanted and among.count(wanted) > 1:
                    raise UserError(f"{self.name} has two columns named “{name}”. Rename one.")
                if wanted and wanted in among:
                    return among.index(wanted)
        return None

    def column(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            raise UserError(f"{self.name} has no column “{name}”. {self.columns_sentence()}")
        return index

    def columns_sentence(self) -> str:
        if self.is_numbered:
            return f"Its first row holds no column names, so they are “Column 1” to “{self.header[-1]}”."
        if not self.surely_headed:
            return "Check that its first row holds the column names."
        names = ["…" if reads_as_prose(name) else name for name in self.header[:30] if name]
        return f"Its columns are: {', '.join(names)}."


@contextmanager
def open_table(
    source: Path | Source,
    expect: Iterable[str] = (),
    *,
    sheet: str = "",
    encoding: str = "",
    glance: bool = False,
    header_optional: bool = False,
) -> Iterator[Table]:
    """`expect` lists column names that the caller hopes for; they help to tell the header from a title.

    A `glance` is for a preview, and judges the encoding and JSON's columns by the file's start alone.
    """
    source = Source.of(source) if isinstance(source, Path) else source
    known = {header_key(name) for name in expect} - {""}
    start = source.head()
    with ExitStack() as stack:
        if start.startswith(b"PAR1"):
            table = _parquet(source, stack.enter_context(source.open()))
        elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            table = _workbook(source, stack.enter_context(source.open()), known, sheet, header_optional)
        elif source.suffix in json_records.SUFFIXES or re.match(rb'\s*(\[\s*)?\{\s*"', start):
            table = _json(source, known, glance)
        else:
            table = _separated(
                source, stack.enter_context(source.open()), known, encoding, glance, header_optional
            )
        if len(table.header) > limits.COLUMNS:
            raise UserError(f"{source.name} has more than {limits.COLUMNS:,} columns, which is the limit.")
        yield table


def cell_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if abs(value) >= 1e15:
            # Excel keeps 15 digits, so writing them all out would make up the end of a long id.
            return f"{value:.14E}"
        case float():
            return "" if value != value else str(int(value)) if value.is_integer() else repr(value)
        case Decimal():
            # pandas writes whole numbers this way when their column has a blank.
            return str(value).removesuffix(".0")
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case bytes():
            return decode(value, "A cell")
        case list() | dict():
            return _JSON.encode(value).decode()
    return str(value)


def _separated(
    source: Source, file: IO[bytes], known: set[str], encoding: str, glance: bool, header_optional: bool
) -> Table:
    encoding = encoding or source.encoding(limits.RECORD_BYTES if glance else limits.ARCHIVE_BYTES)
    try:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
        top = text.read(1 << 17).removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        raise UserError(f"{source.name} is not valid {encoding}. Save it as UTF-8.") from None
    if "\x00" in top[:4] or re.match(r"%PDF|\s*<(\?xml|!doctype|html|table)\b", top, re.IGNORECASE):
        raise UserError(f"{source.name} is not a table. Save it as CSV (UTF-8) or XLSX.")

    def top_rows(separator: str) -> list[Row]:
        return _top(delimited_rows(io.StringIO(top, newline=""), source.name, separator))

    separator = max(_SEPARATORS, key=lambda separator: _fit(top_rows(separator), known))
    rows = top_rows(separator)
    names = rows[_header_index(rows, known)].cells[1:] if rows else []
    padded = bool(names) and all(name.startswith(" ") for name in names)

    def every_row() -> Iterator[Row]:
        nonlocal file
        with source.open() as file:
            codec = "utf_8_sig" if header_key(encoding) == "utf8" else encoding
            text = io.TextIOWrapper(file, codec, errors="surrogateescape", newline="")
            try:
                yield from delimited_rows(text, source.name, separator, padded=padded)
            except UnicodeError:
                raise UserError(f"{source.name} is not valid {encoding}. Save it as UTF-8.") from None

    return _headed(
        source.name,
        every_row(),
        known,
        lambda: 1.0 if file.closed else file.tell() / source.size,
        header_optional,
    )


def _workbook(source: Source, file: IO[bytes], known: set[str], wanted: str, header_optional: bool) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if source.size > limits.WORKBOOK_BYTES:
        raise UserError(f"{source.name} is over {limits.size(limits.WORKBOOK_BYTES)}. Save it as CSV.")
    content = io.BytesIO(file.read())
    layouts = inspect_workbook(source.name, content) if content.read(2) == b"PK" else {}
    content.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(content)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if wanted and wanted not in shown:
            raise UserError(f"{source.name} has no sheet “{wanted}”. It has: {', '.join(shown)}.")
        loaded = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in shown}
        sheets = {name: sheet for name, sheet in loaded.items() if sheet.height}
    except CalamineError:
        raise UserError(f"{source.name} is not a workbook, is damaged, or has a password.") from None
    if not sheets or (wanted and wanted not in sheets):
        raise UserError(f"{source.name} is empty.")
    read = 0

    def rows(name: str) -> Iterator[Row]:
        nonlocal read
        sheet, layout = sheets[name], layouts.get(name, Layout({}, {}))
        merged: dict[int, tuple[int, str]] = {}
        first_column = sheet.total_width + 1 - sheet.width
        for read, values in enumerate(sheet.iter_rows(), 1):
            cells = [cell_text(value) for value in values]
            for column, digits in layout.padding.items():
                if 0 <= (at := column - first_column) < len(cells) and isinstance(values[at], int | float):
                    cells[at] = cells[at].zfill(digits)
            # Cells merged downwards, such as a patient's id beside their notes, show one value for every row.
            if merged and any(cells):
                cells = [
                    cell or (merged[at][1] if merged.get(at, (0,))[0] >= read else "")
                    for at, cell in enumerate(cells)
                ]
            for column, last_row in layout.merges.get(read, ()):
                if 0 <= (at := column - first_column) < len(cells):
                    merged[at] = last_row, cells[at]
            yield Row(read, cells)

    chosen = wanted or max(sheets, key=lambda name: _fit(_top(rows(name)), known)[:2])
    table = _headed(
        source.name, rows(chosen), known, lambda: read / (sheets[chosen].total_height + 1), header_optional
    )
    table.sheet, table.other_sheets = chosen, [name for name in sheets if name != chosen]
    return table


def _parquet(source: Source, file: IO[bytes]) -> Table:
    import pyarrow
    import pyarrow.parquet

    damaged = UserError(f"{source.name} is damaged, or is not a Parquet file.")
    try:
        parquet = pyarrow.parquet.ParquetFile(file, buffer_size=limits.MB, pre_buffer=False)
        header = [name.strip() for name in parquet.schema_arrow.names]
    except (pyarrow.ArrowException, OSError, ValueError):
        raise damaged from None
    read = 0

    def rows() -> Iterator[Row]:
        nonlocal read
        try:
            for batch in parquet.iter_batches(batch_size=64, use_threads=False):
                for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    read += 1
                    yield Row(read, [cell_text(value) for value in values])
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
            raise damaged from None

    return Table(source.name, header, rows(), lambda: read / max(parquet.metadata.num_rows, 1))


def _json(source: Source, known: set[str], glance: bool) -> Table:
    # A key can first appear in the last record, so the header takes a pass of its own.
    keys: dict[str, object] = {}
    uses = 0
    first_pass = JsonRecords(source, "*")
    for _, record in islice(json_rows(first_pass), 2000 if glance else None):
        uses += len(record or ())
        keys.update(dict.fromkeys(record or ()))
        if len(keys) > limits.COLUMNS:
            break
    if not keys:
        raise first_pass.empty()
    records = JsonRecords(source, "*")

    def rows() -> Iterator[Row]:
        for number, record in json_rows(records):
            if record is None:
                yield Row(number, [""] * len(keys), records.problem(number))
            else:
                yield Row(number, [cell_text(record.get(key)) for key in keys])

    header = [key.strip() for key in keys]
    # Objects can map each note's text to its label, and then no key comes twice.
    surely_headed = uses > len(header) or any(header_key(name) in known for name in header)
    return Table(
        source.name, header, rows(), lambda: records.position / source.size, surely_headed=surely_headed
    )


def _filled(cells: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell and not cell.isspace()]


def _top(rows: Iterator[Row]) -> list[Row]:
    return list(islice((row for row in rows if _filled(row.cells)), _TOP_ROWS))


def _known_count(row: Row, known: set[str]) -> int:
    return len(known & {header_key(cell) for cell in row.cells if len(cell) < 80})


def _header_index(rows: list[Row], known: set[str]) -> int:
    """The first row that is as wide as the data below it, unless another has more of the expected names."""
    filled = [_filled(row.cells) for row in rows]
    widths = [cells[-1] + 1 for cells in filled]
    first = 0
    for index, cells in enumerate(filled[:-1]):
        below = median_low(widths[index + 1 :])
        alone = len(cells) == 1 and any(len(other) > 1 for other in filled[index + 1 : index + 6])
        if widths[index] >= below and len(cells) * 2 >= widths[index] - filled[index + 1][0] and not alone:
            first = index
            break
    counts = [_known_count(row, known) for row in rows]
    best = counts.index(max(counts))
    return (
        best
        if counts[best] > counts[first] and _verdict(rows[best], rows[best + 1 :] or rows, known) != "data"
        else first
    )


def _verdict(candidate: Row, rows: list[Row], known: set[str]) -> str:
    expected = [column for column, cell in enumerate(candidate.cells) if header_key(cell[:80]) in known]
    return judge_first_row(candidate.cells, [row.cells for row in rows if not row.problem], expected)


def _fit(rows: list[Row], known: set[str]) -> tuple[int, bool, float, int]:
    """How much these rows look like a table."""
    if not rows:
        return (0, False, 0.0, 0)
    header, *body = rows[_header_index(rows, known) :]
    width = len(header.cells)
    even = sum(len(row.cells) == width and not row.problem for row in [header, *body]) / len(rows)
    return (_known_count(header, known), width > 1 and even >= 0.3, even, width)


def _headed(
    name: str, rows: Iterator[Row], known: set[str], progress: Callable[[], float], header_optional: bool
) -> Table:
    top = _top(rows)
    if not top:
        raise UserError(f"{name} is empty.")
    first, *below = top[_header_index(top, known) :]
    verdict = _verdict(first, below, known)
    if is_numbered := header_optional and verdict == "data":
        first, below = Row(0, [f"Column {number + 1}" for number in range(len(first.cells))]), top
    # A byte that could not be decoded, like a NUL, cannot be stored as part of a column's name.
    header = [" ".join(re.sub("[\x00\udc80-\udcff]", " ", cell).split()) for cell in first.cells]
    width = len(header)

    def body() -> Iterator[Row]:
        reordered = ""
        for row in chain(below, rows):
            cells = row.cells
            if len(cells) == width and cells[0].strip() in header and sorted(cells) == sorted(first.cells):
                reordered = "" if cells == first.cells else _REORDERED
                continue
            if not any(cell and not cell.isspace() for cell in cells) or _is_furniture(cells, first.cells):
                continue
            if reordered:
                row = row._replace(problem=reordered)
            if len(cells) < width:
                row = Row(row.number, cells + [""] * (width - len(cells)), row.problem, width - len(cells))
            elif len(cells) > width:
                excess = (
                    "The row has more cells than the header. A cell that holds the separator needs quotes."
                )
                row = Row(
                    row.number, cells[:width], row.problem or (excess if _filled(cells[width:]) else "")
                )
            yield row

    return Table(name, header, body(), progress, surely_headed=verdict == "names", is_numbered=is_numbered)


def _is_furniture(cells: list[str], header: list[str]) -> bool:
    """A header repeated where files were joined, or the rule that SQL clients and Markdown draw under it."""
    if cells[0].removeprefix("\ufeff") == header[0] and cells[1:] == header[1:]:
        return True
    if any(cell.strip("-+: ") for cell in cells):
        return False
    return all("--" in cell for cell, name in zip(cells, header, strict=False) if name.strip())
