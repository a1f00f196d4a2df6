"""Small tables, saved in each way."""

import csv
import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet

HEADER = ["id", "patient", "text"]
ROWS = [["001", "00417", 'Said "café; 38 °C",\r\nthen left.'], ["002", "00417", "NA"]]


def separated(separator=",", above="", below="", ending="\r\n"):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator=ending).writerows([HEADER, *ROWS])
    return above + file.getvalue() + below


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet():
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), file)
    return file.getvalue()


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "commas.csv": separated(),
    "semicolons.csv": separated(";"),
    "tabs-named-wrongly.csv": separated("\t"),
    "bars.psv": separated("|"),
    "old-mac.csv": separated(ending="\r"),
    "marked.csv": separated().encode("utf-8-sig"),
    "windows.csv": separated().encode("cp1252"),
    "unicode-text.txt": separated("\t").encode("utf-16"),
    "titled.csv": separated(above="Chart review\nExported:,2024-03-01\n\n", below=",,\n\n"),
    "hinted.csv": separated(";", above="sep=;\n"),
    "joined.csv": separated(below="id,patient,text\r\n"),
    "list.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"count": 2, "notes": RECORDS}, indent=2),
    "powershell.json": json.dumps(RECORDS).encode("utf-16"),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "table.parquet": parquet(),
}
