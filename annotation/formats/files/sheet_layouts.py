"""What calamine does not report about a workbook: number formats, merged cells and the size of sheets."""

import io
import struct
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from xml.etree.ElementTree import Element, ParseError
from xml.parsers import expat

from defusedxml.ElementTree import fromstring

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.files.sources import Source, open_zip

# The formats for numbers that XLSX files use without spelling them out (ECMA-376, 18.8.30).
_BUILT_IN = dict.fromkeys(("3", "37", "38"), "#,##0") | dict.fromkeys(("4", "39", "40"), "#,##0.00")
_BUILT_IN["2"] = "0.00"
_PLAIN = ("", "general", "@", "0")
# Further merged ranges are ignored, to limit memory.
_MOST_MERGES = 500_000


class Layout:
    """The layout of one sheet. Rows count from 1 and columns from 0."""

    def __init__(self, title: str) -> None:
        self.title = title
        # By row, each column with its number format in Excel, or with the text that it shows in ODS.
        self.formats: dict[int, list[tuple[int, str]]] = defaultdict(list)
        self.texts: dict[int, list[tuple[int, str]]] = defaultdict(list)
        self.codes: set[str] = set()
        # By first row, the column and last row of the cells that are merged downwards.
        self.merges: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.filled = 0
        self.lowest = self.rightmost = (0, 0)

    @property
    def area(self) -> int:
        return self.lowest[0] * (self.rightmost[1] + 1)

    def fill(self, row: int, column: int, code: str = "") -> None:
        self.filled += 1
        if row > self.lowest[0]:
            self.lowest = row, column
        if column >= self.rightmost[1]:
            self.rightmost = row, column
        if code:
            self.formats[row].append((column, code))
            self.codes.add(code)

    def merge(self, row: int, column: int, last_row: int) -> None:
        if last_row > row and len(self.merges) < _MOST_MERGES:
            self.merges[row].append((column, last_row))


def damaged(name: str) -> UserError:
    return UserError(f"{name} is not a workbook, is damaged, or has a password.")


def sheet_layouts(name: str, content: bytes) -> dict[str, Layout]:
    """Each sheet's layout. calamine allocates every cell up to the furthest, so huge sheets are refused."""
    try:
        layouts = _zipped(name, content) if content.startswith(b"PK") else _xls(name, content)
    except (ParseError, expat.ExpatError, ValueError, LookupError):
        raise damaged(name) from None
    area = 0
    for layout in layouts:
        area += layout.area
        if area > limits.SPARSE_CELLS and layout.area > max(100 * layout.filled, 10_000):
            far = dict.fromkeys(_reference(*place) for place in (layout.lowest, layout.rightmost))
            raise UserError(
                f"The sheet “{layout.title}” of {name} reaches to {' and '.join(far)}, and is mostly empty. "
                "Delete any stray cell far from the table, or save the table as CSV."
            )
    if area > limits.WORKBOOK_CELLS:
        raise UserError(f"{name} has over {limits.WORKBOOK_CELLS:,} cells, the limit. Save it as CSV.")
    return {layout.title: layout for layout in layouts}


def _zipped(name: str, content: bytes) -> list[Layout]:
    archive = open_zip(io.BytesIO(content), name, limits.WORKBOOK_BYTES)
    parts = {
        e.filename.replace("\\", "/").lower(): Source(name, e.file_size, partial(archive.open, e))
        for e in archive.infolist()
    }
    if "xl/workbook.bin" in parts:
        raise UserError(f"{name} is a binary workbook (XLSB). Save it as XLSX.")
    if "xl/workbook.xml" not in parts:
        reader = _Ods(name)
        _parse(parts["content.xml"], reader.start, reader.end, reader.text)
        return reader.layouts

    def elements(path: str, inside: str) -> list[Element]:
        return fromstring(parts[path].read()).findall(inside) if path in parts else []

    declared = elements("xl/styles.xml", "{*}numFmts/*")
    codes = _BUILT_IN | {e.get("numFmtId", ""): e.get("formatCode", "") for e in declared}
    used = (codes.get(e.get("numFmtId", ""), "") for e in elements("xl/styles.xml", "{*}cellXfs/*"))
    styles = {str(number): code for number, code in enumerate(used) if code.lower() not in _PLAIN}
    paths = {e.get("Id"): e.get("Target", "").lower() for e in elements("xl/_rels/workbook.xml.rels", "*")}
    layouts = []
    for sheet in elements("xl/workbook.xml", "{*}sheets/*"):
        path = next((paths.get(value, "") for key, value in sheet.items() if key.endswith("}id")), "")
        part = parts.get("xl/" + path.removeprefix("/").removeprefix("xl/"))
        if part and sheet.get("state", "visible") == "visible":
            layouts.append(_xlsx_sheet(part, Layout(sheet.get("name", "")), styles))
    return layouts


def _xlsx_sheet(part: Source, layout: Layout, styles: dict[str, str]) -> Layout:
    row, column, style = 0, -1, ""

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, style
        # A row or cell that gives no place follows the one before.
        match tag.rpartition(":")[2]:
            case "c":
                row, column = _place(attributes["r"]) if "r" in attributes else (row, column + 1)
                style = attributes.get("s", "0")
            case "v" | "is":
                layout.fill(row, column, styles.get(style, ""))
            case "row":
                row, column = int(attributes.get("r", row + 1)), -1
            case "mergeCell":
                first, _, last = attributes["ref"].partition(":")
                layout.merge(*_place(first), _place(last or first)[0])

    _parse(part, start)
    return layout


class _Ods:
    """ODS stores the text that each cell shows, and a count for cells and rows that repeat."""

    def __init__(self, name: str) -> None:
        self.layouts: list[Layout] = []
        self._name = name
        self._row = self._rows = self._column = self._characters = self._comments = 0
        self._cell: dict[str, str] = {}
        self._shown: list[str] = []
        self._length = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag:
            case "table:table":
                self.layouts.append(Layout(attributes.get("table:name", "")))
                self._row, self._rows = 1, 0
            case "table:table-row":
                self._row += self._rows
                self._rows, self._column = _count(attributes, "table:number-rows-repeated"), 0
            case "table:table-cell" | "table:covered-table-cell":
                self._cell, self._shown = attributes, []
                self._length = len(attributes.get("office:string-value", ""))
            case "text:s":
                self._length += _count(attributes, "text:c")
                self.text(" ")
            case "office:annotation":
                self._comments += 1

    def text(self, text: str) -> None:
        if not self._comments:
            self._shown.append(text)
            self._length += len(text)

    def end(self, tag: str) -> None:
        self._comments -= tag == "office:annotation"
        if tag not in ("table:table-cell", "table:covered-table-cell"):
            return
        layout, cell, row, column = self.layouts[-1], self._cell, self._row, self._column
        self._column += _count(cell, "table:number-columns-repeated")
        shown = "".join(self._shown).strip()
        if not (shown or "table:formula" in cell or any(key.startswith("office:") for key in cell)):
            return
        repeats = self._rows * (self._column - column)
        self._characters += repeats * self._length
        most_characters = limits.WHOLE_FILE_BYTES * (1 if repeats > 1 else 10)
        if repeats > limits.COLUMNS or self._characters > most_characters:
            raise UserError(
                f"The cell {_reference(row, column)} of {self._name} is too long, or is repeated too often. "
                "Delete it, or save the table as CSV."
            )
        layout.fill(row + self._rows - 1, self._column - 1)
        layout.filled += self._column - column - 1
        layout.merge(row, column, row + _count(cell, "table:number-rows-spanned") - 1)
        if shown != cell.get("office:value", shown):
            for repeat in range(row, row + self._rows):
                layout.texts[repeat] += ((at, shown) for at in range(column, self._column))


def _xls(name: str, content: bytes) -> list[Layout]:
    import xlrd

    layouts = []
    try:
        options = {"formatting_info": True, "ragged_rows": True, "on_demand": True}
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), **options)
        used = (book.format_map[style.format_key].format_str or "" for style in book.xf_list)
        styles = {number: code for number, code in enumerate(used) if code.lower() not in _PLAIN}
        for sheet in book:
            layouts.append(layout := Layout(sheet.name))
            for row in range(sheet.nrows):
                for column, kind in enumerate(sheet.row_types(row)):
                    if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                        layout.fill(row + 1, column, styles.get(sheet.cell_xf_index(row, column), ""))
            for row, after, column, _ in sheet.merged_cells:
                layout.merge(row + 1, column, after)
            book.unload_sheet(sheet.name)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError, TypeError):
        raise damaged(name) from None
    return layouts


def _parse(
    part: Source,
    start: Callable[[str, dict[str, str]], None],
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> None:
    def refuse_entities(*declaration: object) -> None:
        raise damaged(part.name)

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entities
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    with part.open() as file:
        while block := file.read(limits.MB):
            parser.Parse(block)


def _count(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(name, 1)), 1)


def _place(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]), _column(letters[:8])


@lru_cache(maxsize=limits.COLUMNS)
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(letters.upper()[::-1])) - 1


def _reference(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        column, letters = column // 26 - 1, chr(ord("A") + column % 26) + letters
    return f"{letters}{row}"
