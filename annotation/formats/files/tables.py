"""Any table as users really save it, streamed as a header and rows of text."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain, dropwhile, islice
from pathlib import Path
from statistics import median_low
from typing import IO, NamedTuple

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.files import first_rows, json_records
from annotation.formats.files.cells import cell_text
from annotation.formats.files.delimited import Dialect, Row, delimited_rows
from annotation.formats.files.encodings import encoding_of, legacy_name
from annotation.formats.files.first_rows import is_label_and_value, judge_first_row
from annotation.formats.files.json_records import JsonRecords
from annotation.formats.files.json_tables import json_rows
from annotation.formats.files.sources import Source, is_archive, seekable
from annotation.formats.files.workbooks import Workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".parquet", *WORKBOOKS, *json_records.SUFFIXES)
_SEPARATORS = ",;\t|"
_TOP_ROWS = 40
_REORDERED = "A second header above has the columns in another order. Save these rows as their own file."
_EXCESS = "The row has more cells than the header. A cell that holds the separator needs quotes."


def header_key(name: str) -> str:
    """A key for comparing headings, equal for "Note ID", "note_id" and "NoteId"."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass
class InputTable:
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
    # The header's row, and the first rows, of which any could be chosen in its place.
    header_row: int = 0
    top: list[Row] = field(default_factory=list)
    # This is empty for a format with a fixed encoding, such as XLSX.
    encoding: str = ""
    # The numbers of digits to which the workbook's formats pad with zeros.
    paddings: Sequence[int] = ()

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

    def notices(self) -> Iterator[str]:
        """The choices that were made in reading it, for the user to check."""
        name = self.name.rpartition("/")[2]
        if self.is_numbered:
            yield f"{name} has no column names, so its first row is read as a note."
        elif self.top and self.header_row != self.top[0].number:
            yield f"The column names of {name} are in row {self.header_row}. The rows above are left out."
        if self.other_sheets:
            yield f"Read the sheet “{self.sheet}”, and not: {', '.join(self.other_sheets)}."
        if encoding := legacy_name(self.encoding):
            yield f"{name} is not Unicode, and was read as {encoding}. Check that its letters look right."

    def columns_sentence(self) -> str:
        if self.is_numbered:
            return f"Its first row holds no column names, so they are “Column 1” to “{self.header[-1]}”."
        if not self.surely_headed:
            return "Check that its first row holds the column names."
        names = ["…" if first_rows.reads_as_prose(name) else name for name in self.header[:30] if name]
        return f"Its columns are: {', '.join(names)}."


class _Sought(NamedTuple):
    """What the caller says about the header."""

    known: set[str]
    optional: bool
    row: int | None
    named: set[str]


@contextmanager
def open_table(
    source: Path | Source,
    expect: Iterable[str] = (),
    *,
    sheet: str = "",
    encoding: str = "",
    glance: bool = False,
    header_optional: bool = False,
    header_row: int | None = None,
    named: Iterable[str] = (),
) -> Iterator[InputTable]:
    """`expect` lists column names that the caller hopes for; they help to tell the header from a title.
    A row that has all of the columns that the user `named` is the header.

    A `glance` is for a preview, and judges the encoding and JSON's columns by the file's start alone.
    `header_row` counts as a spreadsheet does, and 0 says that there is no header.
    """
    source = Source.of(source) if isinstance(source, Path) else source
    known = {header_key(name) for name in expect} - {""}
    sought = _Sought(known, header_optional, header_row, {*map(header_key, named)} - {""})
    start = source.head()
    if is_archive(start):
        raise UserError(f"{source.name} is an archive that is not read. Unpack it, or pack it as a ZIP.")
    with ExitStack() as stack:
        if start.startswith(b"PAR1"):
            table = _parquet(source, stack.enter_context(seekable(source)))
        elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            table = _workbook(source, sought, sheet)
        elif source.suffix in json_records.SUFFIXES or re.match(rb'\s*(\[\s*)?\{\s*"', start):
            table = _json(source, known, glance)
        else:
            table = _separated(source, sought, encoding, glance)
        if len(table.header) > limits.COLUMNS:
            raise UserError(f"{source.name} has more than {limits.COLUMNS:,} columns, which is the limit.")
        yield table


def _separated(source: Source, sought: _Sought, encoding: str, glance: bool) -> InputTable:
    with source.open() as file:
        encoding = encoding or encoding_of(file, limits.RECORD_BYTES if glance else limits.ARCHIVE_BYTES)
    invalid = UserError(f"{source.name} is not valid {encoding}. Save it as UTF-8.")
    codec = "utf_8_sig" if header_key(encoding) == "utf8" else encoding
    try:
        with source.open() as file:
            top = io.TextIOWrapper(file, codec, "surrogateescape", "").read(1 << 17).removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        raise invalid from None
    if top[:4].count("\x00") == 2 and re.match(r"\x00?[ -~]\x00[ -~]", top):
        raise UserError(f"{source.name} is UTF-16 without a byte-order mark. Save it as CSV (UTF-8).")
    if "\x00" in top[:4] or re.match(r"%PDF|\s*<(\?xml|!doctype|html|table)\b", top, re.IGNORECASE):
        raise UserError(f"{source.name} is not a table. Save it as CSV (UTF-8) or XLSX.")

    def top_rows(separator: str) -> list[Row]:
        return _top(delimited_rows(io.StringIO(top, newline=""), source.name, Dialect(separator)))

    separator = max(_SEPARATORS, key=lambda separator: _fit(top_rows(separator), sought))
    rows = top_rows(separator)
    names = rows[_header_index(rows, sought)].cells if rows else []
    dialect = Dialect.of(top, separator, names)

    def every_row() -> Iterator[Row]:
        nonlocal file
        with source.open() as file:
            text = io.TextIOWrapper(file, codec, errors="surrogateescape", newline="")
            try:
                yield from delimited_rows(text, source.name, dialect)
            except UnicodeError:
                raise invalid from None

    table = _headed(source.name, every_row(), sought, lambda: 1 if file.closed else file.tell() / source.size)
    table.encoding = encoding
    return table


def _workbook(source: Source, sought: _Sought, wanted: str) -> InputTable:
    book = Workbook(source, wanted)
    chosen = wanted or max(book.filled, key=lambda name: _fit(_top(book.rows(name)), sought)[:2])
    table = _headed(source.name, book.rows(chosen), sought, lambda: book.progress)
    table.sheet, table.other_sheets = chosen, [name for name in book.filled if name != chosen]
    table.paddings = book.paddings
    return table


def _parquet(source: Source, file: IO[bytes]) -> InputTable:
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

    return InputTable(source.name, header, rows(), lambda: read / max(parquet.metadata.num_rows, 1))


def _json(source: Source, known: set[str], glance: bool) -> InputTable:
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
    table = InputTable(source.name, header, rows(), lambda: records.position / source.size)
    # Objects can map each note's text to its label, and then no key comes twice.
    table.surely_headed = uses > len(header) or any(header_key(name) in known for name in header)
    return table


def _filled(cells: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell and not cell.isspace()]


def _top(rows: Iterator[Row]) -> list[Row]:
    return list(islice((row for row in rows if _filled(row.cells)), _TOP_ROWS))


def _known_count(row: Row, known: set[str]) -> int:
    return len(known & {header_key(cell) for cell in row.cells if len(cell) < 80})


def _header_index(rows: list[Row], sought: _Sought) -> int:
    """The first row that is as wide as the data and no title, unless another has more expected names."""
    if sought.row is not None:
        return next((index for index, row in enumerate(rows) if row.number == sought.row), 0)
    known = sought.known
    complete = [at for at, row in enumerate(rows) if _known_count(row, sought.named) == len(sought.named) > 1]
    if complete and not is_label_and_value(rows[complete[0]].cells):
        return complete[0]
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
    first = _below_titles(rows, first, counts)
    # The labels of a title, such as "Patient:" and "Date:", can be expected names too.
    counts = [0 if at < first and is_label_and_value(rows[at].cells) else n for at, n in enumerate(counts)]
    best = counts.index(max(counts))
    if counts[best] > counts[first] and _verdict(rows[best], rows[best + 1 :] or rows, known) != "data":
        return best
    return first


def _below_titles(rows: list[Row], first: int, counts: list[int]) -> int:
    """Skip title rows such as "Run by:, Records office", if a row of column names follows them."""
    for index in range(first + 1, len(rows) - 1):
        above, row, below = rows[index - 1], rows[index], [row.cells for row in rows[index + 1 :]]
        is_apart = row.number > above.number + 1
        is_names = (
            len(_filled(row.cells)) >= max(2, median_low(len(_filled(cells)) for cells in below))
            and first_rows.could_be_names(row.cells, below)
            and (counts[index] > 1 or judge_first_row(row.cells, below, ()) == "names")
        )
        has_values = any(is_label_and_value(title.cells) for title in rows[first:index])
        if is_names and (has_values or is_apart or counts[index]):
            is_title = is_label_and_value(rows[first].cells) or counts[index] >= counts[first]
            return index if is_title else first
        # A row of data would hold an id or a date where a title has its first label.
        if any(map(str.isdigit, row.cells[_filled(row.cells)[0]])) and len(_filled(row.cells)) > 1:
            break
    return first


def _verdict(candidate: Row, rows: list[Row], known: set[str]) -> str:
    expected = [column for column, cell in enumerate(candidate.cells) if header_key(cell[:80]) in known]
    return judge_first_row(candidate.cells, [row.cells for row in rows if not row.problem], expected)


def _fit(rows: list[Row], sought: _Sought) -> tuple[int, bool, float, int]:
    """How much these rows look like a table."""
    if not rows:
        return (0, False, 0.0, 0)
    header, *body = rows[_header_index(rows, sought) :]
    width = len(header.cells)
    even = sum(len(row.cells) == width and not row.problem for row in [header, *body]) / len(rows)
    return (_known_count(header, sought.known), width > 1 and even >= 0.3, even, width)


def _headed(name: str, rows: Iterator[Row], sought: _Sought, progress: Callable[[], float]) -> InputTable:
    top = _top(rows)
    if not top:
        raise UserError(f"{name} is empty.")
    if sought.row and sought.row > top[-1].number:
        top = _top(dropwhile(lambda row: row.number < (sought.row or 0), rows)) or top
    first, *below = top[_header_index(top, sought) :]
    if sought.row and first.number != sought.row:
        raise UserError(f"{name} has nothing in row {sought.row}. Choose the row with the column names.")
    verdict = _verdict(first, below, sought.known)
    if is_numbered := sought.row == 0 or (sought.optional and sought.row is None and verdict == "data"):
        count = max(len(row.cells) for row in top) if sought.row == 0 else len(first.cells)
        first, below = Row(0, [f"Column {number + 1}" for number in range(count)]), top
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
            if not any(map(str.strip, cells)) or _is_header_or_rule(cells, first.cells):
                continue
            if reordered:
                row = row._replace(problem=reordered)
            if len(cells) < width:
                row = row._replace(cells=cells + [""] * (width - len(cells)), missing=width - len(cells))
            elif len(cells) > width:
                problem = row.problem or (_EXCESS if _filled(cells[width:]) else "")
                row = row._replace(cells=cells[:width], problem=problem)
            yield row

    table = InputTable(name, header, body(), progress, surely_headed=verdict == "names")
    table.is_numbered, table.header_row, table.top = is_numbered, first.number, top
    return table


def _is_header_or_rule(cells: list[str], header: list[str]) -> bool:
    """A header repeated where files were joined, or the rule that SQL clients and Markdown draw under it."""
    if cells[0].removeprefix("\ufeff") == header[0] and cells[1:] == header[1:]:
        return True
    if any(cell.strip("-+: ") for cell in cells):
        return False
    return all("--" in cell for cell, name in zip(cells, header, strict=False) if name.strip())
