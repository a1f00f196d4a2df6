import csv
import datetime
import io

import openpyxl
import pytest

from annotation.errors import UserError
from annotation.formats.files.sources import Source
from annotation.formats.files.spreadsheets import write_csv, write_xlsx
from annotation.formats.files.tables import open_table
from tests.annotation.formats.files.samples import HEADER, ROWS, SAVED, workbook


def read(name, content, expect=(), **options):
    content = content.encode() if isinstance(content, str) else content
    with open_table(Source.of_bytes(name, content), expect, **options) as table:
        return table.header, list(table.rows)


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(name):
    header, rows = read(name, SAVED[name])
    assert (header, [row.cells for row in rows]) == (HEADER, ROWS)
    assert not any(row.problem for row in rows)


def test_a_workbooks_numbers_and_dates_become_the_text_that_was_typed():
    notes = [["Review"], [], ["id", "date", "text"], [123456789012, datetime.date(2024, 3, 4), "ok"]]
    header, rows = read("a.xlsx", workbook(About=[["Read", "me"], ["a", "b"]], Notes=notes), ["text"])
    assert header == ["id", "date", "text"]
    assert [(row.number, row.cells) for row in rows] == [(4, ["123456789012", "2024-03-04", "ok"])]


def test_an_id_keeps_the_zeros_that_its_number_format_shows():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for place, value in {"C3": "mrn", "D3": "age", "C4": 417, "D4": 9}.items():
        book.active[place] = value
    book.active["C4"].number_format = "00000"
    book.save(file)
    assert [(row.number, row.cells[-2:]) for row in read("a.xlsx", file.getvalue())[1]] == [
        (4, ["00417", "9"])
    ]


def test_an_accent_far_into_a_file_decides_its_encoding():
    content = ("id,text\n" + "1,plain words\n" * 60_000 + "2,café\n").encode("cp1252")
    assert read("a.csv", content)[1][-1].cells == ["2", "café"]


def test_a_row_in_another_encoding_is_reported_and_not_garbled():
    content = ("id,text\n" + "1,café\n" * 60_000).encode() + "2,café\n".encode("cp1252")
    assert [row.number for row in read("a.csv", content)[1] if row.problem] == [60_002]


def test_an_unclosed_quote_costs_only_its_own_row():
    _, rows = read("a.csv", 'id,text\n1,"open\n2,fine\n3,"also, fine"\n4,too,many\n')
    assert [row.cells for row in rows if not row.problem] == [["2", "fine"], ["3", "also, fine"]]
    assert [row.number for row in rows if row.problem] == [2, 5]


def test_quotes_in_an_unquoted_database_dump_are_part_of_the_text():
    assert read("a.tsv", 'id\ttext\n1\t"Fine," she said.\n')[1][0].cells == ["1", '"Fine," she said.']


def test_a_key_that_first_appears_late_is_a_column():
    assert read("a.jsonl", '{"id": 1.10}\nbroken\n{"site": "B"}')[0] == ["id", "site"]
    assert read("a.jsonl", '{"id": 1.10}')[1][0].cells == ["1.10"]


def test_a_missing_column_is_explained_without_quoting_a_note():
    content = b"1,She has had a cough for three weeks\n2,He is well again after a week\n"
    with open_table(Source.of_bytes("a.csv", content)) as table, pytest.raises(UserError) as refusal:
        table.column("text")
    assert "cough" not in str(refusal.value)


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "  =1", "a;=1", "<r><t>x</t></r>"]


def test_no_csv_cell_runs_as_a_formula_whichever_separator_excel_expects(tmp_path):
    write_csv(tmp_path / "a.csv", ["=head"], [[cell] for cell in [*FORMULAS, -1.5, "-3"]])
    for separator in ",;":
        with (tmp_path / "a.csv").open(newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert [cell for cell in cells if cell.strip()[0] in "=+-@"] == ["-1.5", "-3"]


def test_rows_beyond_excels_last_continue_on_another_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr("annotation.formats.files.spreadsheets._XLSX_ROWS", 3)
    write_xlsx(tmp_path / "a.xlsx", {"Notes": (["<r>&</r>"], [[letter] for letter in "abcde"])})
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert ["".join(row[0].strip() for row in sheet.values) for sheet in book] == [
        f"<r>&</r>{letters}" for letters in ("ab", "cd", "e")
    ]


def test_every_xlsx_cell_stays_text_and_cut_cells_are_counted(tmp_path):
    cut = write_xlsx(tmp_path / "a.xlsx", {"Notes": (["x"], [[cell] for cell in [*FORMULAS, "x" * 40_000]])})
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2)]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value.strip() for cell in cells[:-1]] == [cell.strip() for cell in FORMULAS]
    assert cut == 1
