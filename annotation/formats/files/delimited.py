"""Splits separated text into rows, and carries on after a row that is broken."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import IO, NamedTuple

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.files.row_likeness import ALIKE, likeness

csv.field_size_limit(limits.RECORD_BYTES + 1)
_UNDECODED = re.compile("[\udc80-\udcff]")
_ESCAPE = re.compile(r'\\[\\"]')
# Stands for an escaped quotation mark while a row is parsed. No decoded text holds it.
_ESCAPED = "\ud800"
_STRAY = "A quotation mark opens a cell and is not closed, or is not doubled inside it."
_INSIDE = "A quoted cell holds lines that look like rows. Check its quotes, or save the table as XLSX."
_MOST_LINES_AHEAD = 2000


class Row(NamedTuple):
    # The row as a spreadsheet numbers it; in JSON Lines, the line.
    number: int
    cells: list[str]
    # Why the cells cannot be trusted. Report such a row, and use nothing from it.
    problem: str = ""
    # How many cells were absent from the end of the row, and are given as empty.
    missing: int = 0
    # Whether the row's last cell ends with a quotation mark.
    quoted: bool = False
    # Whether the row is one line that ends with a quotation mark which it never opened.
    closes_quote: bool = False
    # By column, the value of each cell that a workbook shows through a number format.
    unformatted: Mapping[int, str] = {}


class Dialect(NamedTuple):
    separator: str
    # The header's number of cells, or 0 while it is not known.
    width: int = 0
    # A space follows each separator.
    padded: bool = False
    # Whatever wrote the file put quotes around all text, or around the text that needed them.
    quotes_all: bool = False
    quotes_some: bool = False

    @classmethod
    def of(cls, top: str, separator: str, header: list[str]) -> "Dialect":
        edge = re.escape(separator)
        needed = rf'(^|{edge})"[^"\r\n]*({edge}|"")([^"\r\n]|"")*"({edge}|\r|$)'
        return cls(
            separator,
            len(header),
            padded=len(header) > 1 and all(name.startswith(" ") for name in header[1:]),
            quotes_all=separator.join(f'"{name}"' for name in header) in top,
            quotes_some=any(re.search(needed, line[:2000]) for line in top.splitlines()[:200]),
        )

    def split(self, line: str) -> list[str]:
        """Split a line at every separator, even inside quotes."""
        return line.rstrip("\r\n").split(self.separator)


def delimited_rows(file: IO[str], name: str, dialect: Dialect) -> Iterator[Row]:
    lines = _Lines(file, name)
    reader = csv.reader(lines, delimiter=dialect.separator, strict=True, skipinitialspace=dialect.padded)

    def parse() -> list[str] | None:
        try:
            return next(reader)
        except csv.Error:
            return None

    number = 0
    while lines.start_row():
        number += 1
        cells, problem, doubtful = parse(), "", 0
        # R and MySQL write a quotation mark inside a cell as \" instead of doubling it.
        if any('\\"' in line for line in lines.taken) and not _is_whole(cells, dialect):
            lines.rewind(escaping=True)
            if (cells := parse()) is not None and dialect.width in (0, len(cells)):
                cells = [cell.replace(_ESCAPED, '"') for cell in cells]
            else:
                lines.rewind(escaping=False)
                cells = parse()
        if cells is None:
            cells, problem = _broken_row(lines, dialect)
        elif len(lines.taken) > 1 and _holds_rows(cells, lines.taken, dialect):
            cells, problem, doubtful = _swallowing_row(lines, dialect)
        elif len(lines.taken) > 2 and _may_hold_named_rows(cells, lines.taken, dialect):
            problem = f"{_INSIDE} It runs over {len(lines.taken):,} lines."
        if any(not line.isascii() and _UNDECODED.search(line) for line in lines.taken):
            problem = "The row is in another encoding than the rest of the file. Save the file as UTF-8."
        quoted = lines.taken[-1][-3:].rstrip().endswith('"')
        is_odd = quoted and len(lines.taken) == 1 and lines.taken[0].replace('\\"', "").count('"') % 2 == 1
        yield Row(number, cells, problem, quoted=quoted, closes_quote=is_odd)
        for line in lines.taken[1 : 1 + doubtful]:
            number += 1
            yield Row(number, dialect.split(line), _INSIDE)


def _is_whole(cells: list[str] | None, dialect: Dialect) -> bool:
    fits = cells is not None and dialect.width in (0, len(cells))
    return fits and not any(cell.endswith("\\") for cell in cells or ())


def _holds_rows(cells: list[str], lines: list[str], dialect: Dialect) -> bool:
    """Whether a quote that was never closed has swallowed rows, up to a stray one such as 5 ft 10"."""
    column = next((at for at, cell in enumerate(cells) if "\n" in cell or "\r" in cell), 0)
    first, after = dialect.split(lines[0]), dialect.width - column - 1
    if dialect.quotes_all or after < 0 or len(first) < dialect.width:
        return False
    # A doubled mark shows that the cell was quoted on purpose, unless it could be the cell's end.
    if '"' in cells[column] and not first[-1 - after].endswith('"'):
        return False
    below = [dialect.split(line) for line in lines[1:] if line.strip()]
    if all(len(row) < dialect.width for row in below):
        return False

    def others(parts: list[str]) -> list[str]:
        return parts[:column] + parts[len(parts) - after :]

    alike = [len(row) >= dialect.width and likeness(others(first), others(row)) >= ALIKE for row in below]
    return sum(alike) * 2 > len(alike) or (sum(alike) > 1 and alike[-1])


def _may_hold_named_rows(cells: list[str], lines: list[str], dialect: Dialect) -> bool:
    """Whether the cell's lines could be rows whose ids have no digits. That is too uncertain to split it."""
    rows = [dialect.split(line) for line in lines]
    return (
        not dialect.quotes_all
        and dialect.width > 1
        and all(len(row) == dialect.width and row[0].isalpha() and row[1][:1] != " " for row in rows)
        and not any('"' in cell for cell in cells)
    )


def _swallowing_row(lines: "_Lines", dialect: Dialect) -> tuple[list[str], str, int]:
    """The row to report for an unclosed quote, and how many of its other lines to report as rows."""
    cells, others = dialect.split(lines.taken[0]), len(lines.taken) - 1
    if not dialect.quotes_some:
        lines.keep(1)
        return cells, _STRAY, 0
    # Other cells are quoted properly, so this one may be too. Its lines are then not reported as rows.
    if re.search(r'\d"', lines.taken[-1]) or lines.taken[0].count('"') > 1:
        return cells, _STRAY, others
    return cells, f"{_INSIDE} It runs over {others + 1:,} lines.", 0


def _broken_row(lines: "_Lines", dialect: Dialect) -> tuple[list[str], str]:
    """Report the first line and any that continue its text as one row, so that no row is lost or invented."""
    lines.keep(1)
    cells = dialect.split(lines.taken[0])
    column = next((at for at, cell in enumerate(cells) if cell.lstrip().startswith('"')), 0)
    while column + 1 < len(cells) and re.fullmatch(r'\s*"[^"]*"', cells[column]):
        column += 1
    last = 0
    for count, line in enumerate(islice(lines, _MOST_LINES_AHEAD) if dialect.width > 1 else (), 1):
        parts = dialect.split(line)
        if column:
            needed = 0 if len(parts) >= dialect.width else 1
            starts_row = len(parts) > column and likeness(cells[:column], parts[:column]) >= needed
        else:
            ended = dialect.split(lines.taken[last])
            starts_row = len(ended) >= dialect.width and (bool(last) or likeness(ended[-1:], parts[-1:]) >= 0)
        if starts_row:
            break
        if '"' in line:
            last = count
    lines.keep(1 + last)
    if last:
        return cells, f"{_STRAY} The row runs over {last + 1:,} lines."
    # Databases write tabs and bars with no quoting, so there a stray quote is part of the text.
    is_text = dialect.separator in "\t|" and lines.taken[0].count('"') % 2 == 0
    return cells, "" if is_text else _STRAY


class _Lines:
    def __init__(self, file: IO[str], name: str) -> None:
        self._file = file
        self._name = name
        self._returned: deque[str] = deque()
        self._length = 0
        self._reread = 0
        self._escaping = False
        self.taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if not self._has_line():
            raise StopIteration
        line = self._returned.popleft()
        self._length += len(line)
        if self._length > limits.RECORD_BYTES:
            cause = "A quotation mark that is never closed can cause this."
            raise limits.exceeded(f"{self._name} has a row of", limits.RECORD_BYTES, cause)
        self.taken.append(line)
        if self._escaping:
            return _ESCAPE.sub(lambda found: found[0].replace('\\"', _ESCAPED), line)
        return line

    def _has_line(self) -> bool:
        if not self._returned and (line := self._file.readline(limits.RECORD_BYTES + 1)):
            self._returned.append(line)
        return bool(self._returned)

    def start_row(self) -> bool:
        """Start the next row, and return whether there is one."""
        self.taken, self._length, self._escaping = [], 0, False
        return self._has_line()

    def rewind(self, *, escaping: bool) -> None:
        self.keep(0)
        self._escaping = escaping

    def keep(self, count: int) -> None:
        """Keep the row's first `count` lines, and put the others back to be read again."""
        back = self.taken[count:]
        del self.taken[count:]
        self._length = sum(map(len, self.taken))
        # Rereading is counted, because rereading many lines for each of many rows would take hours.
        self._reread += sum(len(line) + 100 for line in back[1:]) * (count > 0 or len(back) > 100)
        if self._reread > 8 * limits.RECORD_BYTES:
            raise UserError(f"{self._name} has too many stray quotation marks to be read. Export it again.")
        self._returned.extendleft(reversed(back))
