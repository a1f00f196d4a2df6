"""How people and programs write answers in a table's cells."""

import re
from collections.abc import Collection
from decimal import Decimal

from annotation.text.scheme import NO, YES

# How R, pandas, SPSS, databases and spreadsheets write a blank. "N/A" and "None" can be answers.
_BLANKS = frozenset(
    {"NA", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "\\N", "."}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
_DASHES = frozenset({"-", "--", "–", "—"})
YES_NO = dict.fromkeys((YES, "y", "true"), YES) | dict.fromkeys((NO, "n", "false"), NO)
ONE_ZERO = {"1": YES, "0": NO}
_DECIMAL_COMMA = re.compile(r"^(-?\d+),(\d\d?)$")
WHOLE = re.compile(r"^(-?\d+)[.,]0+$")
_EXPONENT = re.compile(r"-?\d([.,]\d+)?[eE][+-]\d\d", re.ASCII)
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


def blanks_among(cells: Collection[str]) -> frozenset[str]:
    """A dash is a blank too, unless it stands against a plus, or against the only other answer."""
    answers = {cell.casefold() for cell in cells if cell and cell not in _BLANKS | _DASHES}
    is_answer = any(cell.startswith("+") for cell in answers) or (
        len(answers) == 1 and not answers & {*YES_NO}
    )
    return _BLANKS if is_answer else _BLANKS | _DASHES


def plainly(cell: str) -> str:
    """Without full-width letters, a full stop, a decimal comma or an exponent."""
    cell = _DECIMAL_COMMA.sub(r"\1.\2", cell.translate(_FULL_WIDTH).removesuffix("."))
    return f"{Decimal(cell.replace(',', '.')).normalize():f}" if _EXPONENT.fullmatch(cell) else cell
