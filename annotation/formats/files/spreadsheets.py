"""Writes CSV and XLSX in which no cell runs as a formula."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

Cell = str | int | float | bool | None
Rows = Iterable[Sequence[Cell]]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
# Answers such as + and +/-, which can run nothing.
_SIGNS = re.compile(r"[+-][+/-]{0,3}")
_XLSX_ROWS = 1_048_576
XLSX_CHARACTERS = 32_767


def guarded(cell: Cell) -> Cell:
    """CSV has no types, so text that a spreadsheet would run gets the apostrophe that marks text."""
    if (
        isinstance(cell, str)
        and _FORMULA.match(cell)
        and not (_NUMBER.fullmatch(cell) or _SIGNS.fullmatch(cell))
    ):
        return "'" + cell
    return cell


def unguarded(cell: str) -> str:
    """Undo `guarded`, and also ="007", which exports write so that Excel keeps an id's zeros."""
    if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2:
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def csv_line(row: Sequence[Cell], guard: Callable[[Cell], Cell] = guarded) -> str:
    line = io.StringIO()
    # Where the list separator is a semicolon, Excel would start a new cell at one outside quotes.
    splits = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in row)
    csv.writer(line, quoting=csv.QUOTE_ALL if splits else csv.QUOTE_MINIMAL).writerow(map(guard, row))
    return line.getvalue()


def csv_lines(header: Sequence[str], rows: Rows) -> Iterator[str]:
    """For a streamed response. Only Excel needs a byte-order mark, and `write_csv` can add one."""
    return map(csv_line, chain([header], rows))


def write_csv(target: Path | IO[bytes], header: Sequence[str], rows: Rows, *, bom: bool = False) -> None:
    if isinstance(target, Path):
        with target.open("wb") as file:
            write_csv(file, header, rows, bom=bom)
        return
    target.write("\ufeff".encode() if bom else b"")
    target.writelines(line.encode() for line in csv_lines(header, rows))


def write_xlsx(target: Path | IO[bytes], sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> int:
    """Write {title: (header, rows)}, and return how many cells had to be cut to Excel's length."""
    import xlsxwriter

    # Rows wait in a temporary file, which belongs beside the result and not in a folder that others share.
    options = (
        {"constant_memory": True, "tmpdir": target.parent}
        if isinstance(target, Path)
        else {"in_memory": True}
    )
    cut = 0
    with xlsxwriter.Workbook(target, {**options, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        titles: set[str] = set()

        def add_sheet(title: str, header: Sequence[str]) -> "xlsxwriter.worksheet.Worksheet":
            name = base = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", title).strip()[:27] or "Sheet"
            while name.casefold() in titles:
                name = f"{base} {len(titles) + 1}" if name == base else name[:30] + "+"
            titles.add(name.casefold())
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, heading in enumerate(header):
                sheet.set_column(column, column, min(max(len(heading) + 2, 14), 50))
                sheet.write_string(0, column, heading, bold)
            return sheet

        for title, (header, rows) in sheets.items():
            sheet, number = add_sheet(title, header), 0
            for row in rows:
                number += 1
                if number == _XLSX_ROWS:
                    sheet, number = add_sheet(title, header), 1
                for column, cell in enumerate(row):
                    if isinstance(cell, bool):
                        sheet.write_boolean(number, column, cell)
                    elif isinstance(cell, str) and cell.startswith("<r>") and cell.endswith("</r>"):
                        # XlsxWriter takes such a string for ready-made XML, and would not escape it.
                        sheet.write_string(number, column, cell[: XLSX_CHARACTERS - 1] + " ")
                    elif isinstance(cell, str):
                        cut += len(cell) > XLSX_CHARACTERS
                        sheet.write_string(number, column, cell[:XLSX_CHARACTERS])
                    elif cell is not None and math.isfinite(cell):
                        sheet.write_number(number, column, cell)
    return cut
