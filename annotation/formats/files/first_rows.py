"""Whether a table's first row names its columns, is a title, or is already a note."""

import re
from collections.abc import Sequence
from typing import Literal

from annotation.formats.files.row_likeness import shape

_DIGITS = re.compile(r"\d+")


def judge_first_row(
    first: Sequence[str], below: Sequence[Sequence[str]], expected: Sequence[int]
) -> Literal["names", "data", "unsure"]:
    """`expected` are the columns in which the row has a name that the reader hoped for."""
    rows = [row for row in below if len(row) == len(first) and row != first]
    columns = [
        (cell.strip(), [value for row in rows if (value := row[at].strip())]) for at, cell in enumerate(first)
    ]
    like_data = [bool(_DIGITS.search(cell)) and shape(cell) in map(shape, values) for cell, values in columns]
    # "Report" can be a column's name or a type of note. As a type, it recurs below or follows an id.
    is_type = any(like_data[0] or columns[at][0] in columns[at][1] for at in expected)
    if len(expected) > 1 or (expected and not is_type):
        return "names"
    if any(like_data):
        return "names" if _heads_numbers(columns) else "data"
    if expected or _heads_numbers(columns):
        return "names"
    return "data" if any(reads_as_prose(cell) for cell, _ in columns) else "unsure"


def is_label_and_value(cells: Sequence[str]) -> bool:
    """A title such as "Run by:, Records office" or "Printed, 2024-03-01"."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return any(
        not _DIGITS.search(label) and ((label.endswith(":") and not value.endswith(":")) or _is_value(value))
        for label, value in zip(filled[::2], filled[1::2], strict=False)
    )


def could_be_names(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A column's name is neither a number nor a date, and does not come again in its column."""
    return not is_label_and_value(cells) and not any(
        _is_value(cell) or any(row[at : at + 1] == [cell] for row in below if row != cells)
        for at, cell in enumerate(cells)
        if cell.strip()
    )


def _is_value(cell: str) -> bool:
    return sum(map(str.isdigit, cell)) * 2 >= sum(map(str.isalnum, cell)) > 0


def reads_as_prose(cell: str) -> bool:
    return len(cell) > 40 or cell.count(" ") > 3 or (" " in cell and cell.endswith(".") and len(cell) > 16)


def _heads_numbers(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether the cell is a word above a column of ids or dates."""
    return any(
        all(_DIGITS.search(value) and " " not in value for value in values)
        for cell, values in columns
        if cell and values and not _DIGITS.search(cell)
    )
