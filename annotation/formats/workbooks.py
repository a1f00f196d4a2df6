"""What calamine does not tell about an XLSX file: its size in memory, leading zeros and merged cells."""

import re
from functools import partial
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.sources import Source, open_zip

_FILLED_CELL = re.compile(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["'](?: s="(\d{1,9})")?[^<>/]{0,200}>""")
_MERGED_DOWN = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})["']""")
# No more are noted, to bound memory.
_MOST_MERGES = 500_000


class Layout(NamedTuple):
    # By column, the digits of a format such as 00000, under which 417 is the id 00417.
    padding: dict[int, int]
    # By first row, the column and last row of the cells that are merged downwards.
    merges: dict[int, set[tuple[int, int]]]


def inspect_workbook(name: str, file: IO[bytes]) -> dict[str, Layout]:
    """By sheet."""
    archive = open_zip(file, name, limits.WORKBOOK_BYTES)
    parts = {e.filename: Source(name, e.file_size, partial(archive.open, e)) for e in archive.infolist()}
    styles, titles = _padded_styles(parts), _sheet_titles(parts)
    layouts, cells, room = {}, 0, _MOST_MERGES
    for path, part in parts.items():
        if not path.endswith(".xml") or "sharedStrings" in path:
            continue
        height, looks, block = 0, {(b"A", b"")}, b""
        merges: dict[int, set[tuple[int, int]]] = {}
        with part.open() as sheet:
            while more := sheet.read(limits.MB):
                block = block[-250:] + more
                places = _FILLED_CELL.findall(block)
                height = max([height, *(int(row) for _, row, _ in places)])
                looks.update((letters, style) for letters, _, style in places)
                for letters, first, last in _MERGED_DOWN.findall(block)[:room]:
                    merges.setdefault(int(first), set()).add((_column(letters), int(last)))
                    room -= 1
        cells += height * (max(_column(letters) for letters, _ in looks) + 1)
        title = titles.get(path.rpartition("/")[2], "")
        padding = {_column(letters): styles[style] for letters, style in looks if style in styles}
        layouts[title] = Layout(padding, merges)
    # calamine makes room for every cell up to the furthest, so one stray cell can exhaust memory.
    if cells > limits.WORKBOOK_CELLS:
        raise UserError(
            f"{name} spreads over more than {limits.WORKBOOK_CELLS:,} cells, which is the limit. "
            "Delete any stray cell far from the table, or save it as CSV."
        )
    return layouts


def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters.upper()[::-1])) - 1


def _elements(parts: dict[str, Source], path: str, inside: str) -> list[Element]:
    try:
        return fromstring(parts[path].read()).findall(inside) if path in parts else []
    except (ParseError, ValueError, LookupError):
        raise UserError(f"{parts[path].name} is damaged.") from None


def _padded_styles(parts: dict[str, Source]) -> dict[bytes, int]:
    codes = {
        e.get("numFmtId"): e.get("formatCode", "") for e in _elements(parts, "xl/styles.xml", "{*}numFmts/*")
    }
    digits = {id: len(code) for id, code in codes.items() if re.fullmatch("0{2,30}", code)}
    used = (style.get("numFmtId") for style in _elements(parts, "xl/styles.xml", "{*}cellXfs/*"))
    return {b"%d" % number: digits[id] for number, id in enumerate(used) if id in digits}


def _sheet_titles(parts: dict[str, Source]) -> dict[str, str]:
    """By the name of each sheet's file."""
    links = _elements(parts, "xl/_rels/workbook.xml.rels", "*")
    files = {link.get("Id"): link.get("Target", "").rpartition("/")[2] for link in links}
    return {
        files.get(value, ""): sheet.get("name", "")
        for sheet in _elements(parts, "xl/workbook.xml", "{*}sheets/*")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
