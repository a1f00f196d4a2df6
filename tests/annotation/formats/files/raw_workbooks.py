"""Workbooks written as raw XML."""

import io

import openpyxl


def xlsx(cells):
    """From {(row, column): (value, format)}, counted from 0."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    for (row, column), (value, code) in cells.items():
        book.active.cell(row + 1, column + 1, value).number_format = code
    book.save(file)
    return file.getvalue()


HEADER = {(0, 0): ("mrn", "General"), (0, 1): ("text", "General")}
