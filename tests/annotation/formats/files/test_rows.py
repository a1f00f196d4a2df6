"""Each row of a table becomes its own note or is listed, whatever its quotes and titles."""

import datetime

import pytest

from annotation.errors import UserError
from tests.annotation.formats.files.samples import workbook
from tests.annotation.formats.notes.samples import texts
from tests.annotation.formats.reading import causes, notes_in


@pytest.mark.parametrize("separator", "\t|,;")
@pytest.mark.parametrize("columns", ["id patient text", "id text", "text id patient", "id text patient"])
@pytest.mark.parametrize("prefix", ["N", ""])
def test_an_unclosed_quote_that_a_later_inch_mark_closes_swallows_no_row(separator, columns, prefix):
    bodies = ['"I feel dizzy', "Has HIV", 'Height 5 ft 10"', "Fourth"]
    rows = [{"id": f"{prefix}{n}", "patient": str(n), "text": text} for n, text in enumerate(bodies, 1)]
    lines = [columns.split(), *([row[name] for name in columns.split()] for row in rows)]
    notes, report = notes_in({"a.csv": "\n".join(map(separator.join, lines))})
    assert [note.text for note in notes] == bodies[1:]
    assert [line for line, _ in causes(report)] == [2]


@pytest.mark.parametrize(
    "text", ["Plan:\n1, rest\n2, fluids", "Vitals\n120,80", "Seen today\nwell,calm", "Doses\n1,2\n3,4"]
)
def test_a_quoted_note_with_separators_in_its_lines_stays_whole(text):
    notes, report = notes_in({"a.csv": f'id,text\n7,"{text}"\n8,Well\n'})
    assert (texts(notes), report.examples) == ({"7": text, "8": "Well"}, [])


@pytest.mark.parametrize(("end", "listed"), [("text", [2]), ("5 ft 10", [2, 3])])
def test_lines_that_could_be_rows_or_a_notes_text_are_listed_and_become_neither(end, listed):
    notes, report = notes_in({"a.csv": f'id,mrn,text\nN1,1,"Copied\nN2,2,{end}"\nN3,3,"Well, calm"\n'})
    assert texts(notes) == {"N3": "Well, calm"}
    assert [line for line, _ in causes(report)] == listed


@pytest.mark.parametrize("text", ['Said "no"\nthen, left, home', 'Is 5 ft 10"\nand, well, today', 'Is 10"'])
def test_quotes_escaped_with_a_backslash_are_read(text):
    escaped = text.replace('"', '\\"')
    notes, report = notes_in({"a.csv": f'id,mrn,text\n1,p1,"{escaped}"\n2,p2,"C:\\"\n3,p3,"Well"\n'})
    assert (texts(notes), report.examples) == ({"1": text, "2": "C:\\", "3": "Well"}, [])


@pytest.mark.parametrize("text", ['Said "no"\nthen,left,home', 'Is 5 ft 10"\nand,well,today'])
def test_quotes_that_are_not_doubled_make_no_note_of_a_tail(text):
    notes, report = notes_in({"a.csv": f'id,mrn,text\n1,p1,"{text}"\n2,p2,Well\n'})
    assert texts(notes) == {"2": "Well"}
    assert causes(report)[0][0] == 2


TABLE = [["Pt No", "Seen on", "Room", "Clinical note"], *([f"0{n}", "2024-01-03", "A", "Well"] for n in "12")]


@pytest.mark.parametrize(
    "title",
    [
        [["Export"], ["Run by", "Records office", "Run on", datetime.date(2024, 3, 1)], []],
        [["Hospital:", "North", "Date:", "2024-03-01"], ["Report:", "All notes", "Type:", "Any"]],
        [["Run by", "Records office", "Department", "Cardiology"], []],
    ],
)
@pytest.mark.parametrize("header", [TABLE[0], ["Nr", "Tag", "Raum", "Befund"]])
def test_a_title_of_labels_and_values_is_not_the_header(title, header):
    book = workbook(Notes=[*title, header, *TABLE[1:]])
    notes, report = notes_in({"a.xlsx": book}, text=header[3], patient=header[0])
    assert [(note.patient_id, note.text) for note in notes] == [("01", "Well"), ("02", "Well")]
    assert any(f"in row {len(title) + 1}" in notice for notice in report.notices)


def test_the_header_row_can_be_chosen():
    table = {"a.csv": "id,text\n" + "0,Key\n" * 50 + "note_id,note\n1,Well\n"}
    assert texts(notes_in(table, header_row=52)[0]) == {"1": "Well"}
    assert len(notes_in(table, header_row=0, text="Column 2")[0]) == 53
    with pytest.raises(UserError, match="nothing in row 99"):
        notes_in(table, header_row=99)


@pytest.mark.parametrize("header", ["Pt No,Clinical note", "Hospital No.,Progress Notes"])
def test_usual_headings_are_recognised(header):
    (note,), _ = notes_in({"a.csv": f"{header}\n007,Well\n"})
    assert (note.patient_id, note.text) == ("007", "Well")


@pytest.mark.parametrize(
    "header",
    [
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,note_text",
        "Study ID,Repeat Instrument,Repeat Instance,Note",
    ],
)
def test_redcaps_repeating_forms_are_notes_of_their_record(header):
    notes, _ = notes_in({"a.csv": f"{header}\n1,,,\n1,visit,1,Cough\n1,visit,2,Gone\n2,visit,1,Rash\n"})
    assert [(note.note_id, note.patient_id) for note in notes] == [
        ("1-visit-1", "1"),
        ("1-visit-2", "1"),
        ("2-visit-1", "2"),
    ]


def test_a_redcap_records_mrn_holds_for_its_later_events():
    notes, _ = notes_in({"a.csv": "record_id,redcap_event_name,mrn,note\n1,a,2,X\n1,b,,Y\n2,a,,Z\n"})
    assert [note.patient_id for note in notes] == ["2", "2", "record 2"]


def test_a_redcap_export_can_have_its_columns_moved():
    (note,), _ = notes_in({"a.csv": "note,redcap_repeat_instance,record_id\nCough,2,1\n"})
    assert (note.note_id, note.patient_id) == ("1-2", "1")


@pytest.mark.parametrize("cell", ["n/a", "Unknown", "-", "?", "#REF!"])
def test_notes_of_unknown_patients_are_not_one_patients(cell):
    (note,), _ = notes_in({"a.csv": f"id,mrn,text\n1,{cell},Well\n"})
    assert note.patient_id == ""


def test_a_properly_quoted_note_that_ends_in_a_quote_is_no_tail():
    notes, _ = notes_in({"a.csv": 'id,text\n1,"Well"\nlast,"Is 10"""\n'})
    assert texts(notes) == {"1": "Well", "last": 'Is 10"'}
