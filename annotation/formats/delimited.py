"""Splits separated text into rows, and carries on after a row that is broken."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from typing import IO, NamedTuple

from annotation.errors import UserError
from annotation.formats import limits

csv.field_size_limit(limits.RECORD_BYTES + 1)
_UNDECODED = re.compile("[\udc80-\udcff]")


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


def delimited_rows(file: IO[str], name: str, separator: str, *, padded: bool = False) -> Iterator[Row]:
    lines = _Lines(file, name)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=padded)
    number = 0
    while True:
        number += 1
        lines.start_row()
        problem = ""
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = lines.retake().rstrip("\r\n").split(separator)
            # Databases write tabs and bars with no quoting, so there a stray quote is part of the text.
            if separator not in "\t|" or sum(cell.count('"') for cell in cells) % 2:
                problem = "A quotation mark opens a cell and is not closed, or is not doubled inside it."
        if any(not line.isascii() and _UNDECODED.search(line) for line in lines.taken):
            problem = "The row is in another encoding than the rest of the file. Save the file as UTF-8."
        yield Row(number, cells, problem, 0, lines.taken[-1][-3:].rstrip().endswith('"'))


class _Lines:
    def __init__(self, file: IO[str], name: str) -> None:
        self._file = file
        self._name = name
        self._returned: deque[str] = deque()
        self._length = 0
        self._reread = 0
        self.taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else self._file.readline(limits.RECORD_BYTES + 1)
        if not line:
            raise StopIteration
        self._length += len(line)
        if self._length > limits.RECORD_BYTES:
            raise UserError(
                f"{self._name} has a row of over {limits.size(limits.RECORD_BYTES)}, which is the limit. "
                "A quotation mark that is never closed can cause this."
            )
        self.taken.append(line)
        return line

    def start_row(self) -> None:
        self.taken = []
        self._length = 0

    def retake(self) -> str:
        """Keep only the row's first line, so that a stray quote does not swallow the rows below."""
        self._reread += self._length - len(self.taken[0]) + 100 * (len(self.taken) - 1)
        if self._reread > 8 * limits.RECORD_BYTES:
            raise UserError(f"{self._name} has too many stray quotation marks to be read. Export it again.")
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
        return self.taken[0]
