import io

import pytest
import xlwt

from annotation.errors import UserError
from annotation.formats.files.cells import formatted
from tests.annotation.formats.files.raw_workbooks import HEADER, xlsx
from tests.annotation.formats.notes.samples import zipped
from tests.annotation.formats.reading import notes_in


def xls(cells):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet")
    for place, (value, code) in cells.items():
        sheet.write(*place, value, xlwt.easyxf(num_format_str=code))
    book.save(file)
    return file.getvalue()


def ods(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">'
        f"{''.join(rows)}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def ods_row(*cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'


def ods_cell(text="", number=None, times=1):
    kind = f'"float" office:value="{number}"' if number else '"string"'
    inside = f" office:value-type={kind}><text:p>{text}</text:p>" if text else ">"
    return f'<table:table-cell table:number-columns-repeated="{times}"{inside}</table:table-cell>'


ODS_HEADER = ods_row(ods_cell("mrn"), ods_cell("text"), ods_cell(times=16_000))


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (417, "00000", "00417"),
        (1234567, "00000", "1234567"),
        (417, '"MRN-"00000', "MRN-00417"),
        (12345678, r"000\-00\-0000", "012-34-5678"),
        (4170, "000 000", "004 170"),
        (417, "[$-409][Red]00000;-0;;@", "00417"),
        (417, "00000_)", "00417"),
        (417, '"H"General', "H417"),
        ("417", '"H"@', "H417"),
        ("417", "00000", "417"),
        (1234567, "#,##0", "1,234,567"),
        (417.5, "0000.00", "0417.50"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (2125551234, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234"),
        (123456789, "0.00E+00", "123456789"),
        (417.25, "00000", "417.25"),
        (417001, "0,", "417001"),
        (417, ";;;", "417"),
    ],
)
def test_a_cell_reads_as_its_format_shows_it_unless_that_loses_digits(value, code, shown):
    assert formatted(value, code) == shown


@pytest.mark.parametrize("save", [xlsx, xls])
def test_each_id_has_its_own_cells_format(save):
    cells = dict(HEADER)
    for row, code in enumerate(["00000", "0000000", "General", '"S"0'], 1):
        cells |= {(row, 0): (417, code), (row, 1): ("Well", "General")}
    notes, _ = notes_in({f"a.{save.__name__}": save(cells)})
    assert [note.patient_id for note in notes] == ["00417", "0000417", "417", "S417"]


def test_an_ods_id_is_what_its_cell_shows():
    rows = [ods_row(ods_cell(shown, 417), ods_cell("Well")) for shown in ("00417", "S-04-17", "4.2E+02")]
    notes, _ = notes_in({"a.ods": ods(ODS_HEADER, *rows, ods_row(ods_cell(times=1024), times=1_000_000))})
    assert [note.patient_id for note in notes] == ["00417", "S-04-17", "417"]


@pytest.mark.parametrize(
    ("name", "content", "cell"),
    [
        ("a.xlsx", xlsx(HEADER | {(999_999, 25): ("x", "General")}), "Z1000000"),
        ("a.xls", xls(HEADER | {(65_535, 255): ("x", "General")}), "IV65536"),
        (
            "a.ods",
            ods(ODS_HEADER, ods_row(times=999_998), ods_row(ods_cell(times=26), ods_cell("x"))),
            "AA1000000",
        ),
        ("a.ods", ods(ODS_HEADER, ods_row(ods_cell("x", times=20), times=1_000_000)), "A2"),
        ("a.ods", ods(ODS_HEADER, ods_row(ods_cell('x<text:s text:c="4000000000"/>'))), "A2"),
    ],
    ids=["xlsx", "xls", "ods", "repeated cells", "repeated spaces"],
)
def test_a_far_or_repeated_cell_is_refused_by_name(name, content, cell):
    with pytest.raises(UserError, match=rf"\b{cell}\b"):
        notes_in({name: content})
