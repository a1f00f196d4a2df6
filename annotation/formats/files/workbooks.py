"""The rows of an XLSX, XLS or ODS workbook, with each cell as the spreadsheet shows it."""

import io
from collections.abc import Iterator

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.files.cells import cell_text, formatted
from annotation.formats.files.delimited import Row
from annotation.formats.files.sheet_layouts import Layout, damaged, sheet_layouts
from annotation.formats.files.sources import Source


class Workbook:
    def __init__(self, source: Source, wanted: str) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

        if source.size > limits.WORKBOOK_BYTES:
            raise limits.exceeded(f"{source.name} is", limits.WORKBOOK_BYTES, "Save it as CSV.")
        with source.open() as file:
            content = file.read()
        self._layouts = sheet_layouts(source.name, content)
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            shown = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
            if wanted and wanted not in shown:
                raise UserError(f"{source.name} has no sheet “{wanted}”. It has: {', '.join(shown)}.")
            self._sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in shown}
        except CalamineError:
            raise damaged(source.name) from None
        self.filled = [name for name, sheet in self._sheets.items() if sheet.height]
        if not self.filled or (wanted and wanted not in self.filled):
            raise UserError(f"{source.name} is empty.")
        codes = {code for layout in self._layouts.values() for code in layout.codes}
        self.paddings = sorted(len(code) for code in codes if not code.strip("0"))
        self.progress = 0.0

    def rows(self, name: str) -> Iterator[Row]:
        sheet, layout = self._sheets[name], self._layouts.get(name) or Layout(name)
        merged: dict[int, tuple[int, str]] = {}
        first_column = sheet.total_width + 1 - sheet.width
        for number, values in enumerate(sheet.iter_rows(), 1):
            self.progress = number / (sheet.total_height + 1)
            cells = [cell_text(value) for value in values]
            unformatted = {}
            for column, code in layout.formats.get(number, ()):
                if 0 <= (at := column - first_column) < len(cells):
                    unformatted[at], cells[at] = cells[at], formatted(values[at], code)
            for column, text in layout.texts.get(number, ()):
                if 0 <= (at := column - first_column) < len(cells) and _shows_exactly(text, cells[at]):
                    unformatted[at], cells[at] = cells[at], text
            # Cells merged downwards, such as a patient's id beside their notes, show one value for every row.
            if merged and any(cells):
                for at, (last_row, value) in merged.items():
                    if last_row >= number and not cells[at]:
                        cells[at] = value
            for column, last_row in layout.merges.get(number, ()):
                if 0 <= (at := column - first_column) < len(cells):
                    merged[at] = last_row, cells[at]
            yield Row(number, cells, unformatted=unformatted)


def _shows_exactly(text: str, number: str) -> bool:
    """Whether the text holds every digit of a whole number, as 00-417 does and 4.2E+02 does not."""
    return number.isdigit() and number in "".join(filter(str.isdigit, text)) and "E+" not in text.upper()
