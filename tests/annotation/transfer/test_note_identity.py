"""Which rows are new notes, in a table that has no ids of its own."""

import datetime

import pytest

from annotation.formats.files.sources import Source
from annotation.formats.notes.ids import id_from_text
from annotation.models import Note
from annotation.views.transfer.forms import NotesForm
from tests.annotation.formats.files.raw_workbooks import HEADER, xlsx
from tests.annotation.formats.files.samples import workbook
from tests.annotation.transfer.commands import goldnote, saved

SAME = "No change overnight."


@pytest.fixture
def take(db, tmp_path):
    goldnote("create_project", "P")

    def take(content, *options, name="a.csv"):
        """Returns how many notes it added."""
        before = Note.objects.count()
        goldnote("import_notes", "P", saved(tmp_path, {name: content}), *options)
        return Note.objects.count() - before

    return take


def days(*numbers):
    return "mrn,date,text\n" + "".join(f"7,2024-01-0{number},{SAME}\n" for number in numbers)


def stored_days():
    return sorted(note.date.day for note in Note.objects.all())


def test_repeats_of_a_text_are_distinct_notes_and_importing_again_adds_none(take):
    assert (take(days(3, 4, 4, 5)), take(days(3, 4, 4, 5)), take(days(5, 4, 3, 4))) == (4, 0, 0)
    assert stored_days() == [3, 4, 4, 5]


def test_a_later_export_adds_only_its_new_dates(take):
    assert (take(days(3, 4)), take(days(5, 4)), take(days(6)), take(days(6, 5, 4, 3))) == (2, 1, 1, 0)
    assert stored_days() == [3, 4, 5, 6]


def test_overlapping_files_in_one_import_give_each_note_once(take, tmp_path):
    other = saved(tmp_path, {"b.csv": days(4, 5)})
    assert (take(days(3, 4), other), take(days(5, 4, 3))) == (3, 0)


def test_dates_that_an_import_left_out_are_supplied_by_the_next(take):
    assert (take(days(3), "--date", ""), take(days(3, 4))) == (1, 1)
    assert stored_days() == [3, 4]


@pytest.mark.parametrize(
    ("stored", "name", "content", "lost"),
    [
        (f"{id_from_text(SAME, '7')},7,2024-01-03", "a.csv", days(3, 4), 1),
        (f"{id_from_text(SAME)},,", "a.csv", f"Pt No,text\n7,{SAME}\n8,{SAME}\n", 1),
        (f"{id_from_text(SAME, '7')},7,", "a.csv", f"Letter ID,mrn,text\nL1,7,{SAME}\n", 0),
        ("1,,", "a.csv", f"record_id,redcap_repeat_instance,text\n1,1,{SAME}\n1,2,Well.\n", 1),
        (
            f"{id_from_text(SAME, '7')},7,",
            "a.xlsx",
            xlsx(HEADER | {(1, 0): (7, '"H"0'), (1, 1): (SAME, "@")}),
            0,
        ),
    ],
    ids=["dates", "patient heading", "id heading", "REDCap", "number format"],
)
def test_repeating_an_import_of_version_0_1_adds_only_the_notes_that_it_lost(
    take, stored, name, content, lost
):
    take(f"id,mrn,date,text\n{stored},{SAME}\n")
    assert (take(content, name=name), take(content, name=name)) == (lost, 0)


def test_a_redcap_note_that_version_0_1_stored_joins_its_records_other_notes(take):
    take("id,text\n1,Cough.\n")
    take("record_id,redcap_repeat_instance,text\n1,1,Cough.\n1,2,Well.\n")
    assert list(Note.objects.values_list("patient__key", flat=True)) == ["1", "1"]


def test_the_command_takes_a_header_row(take):
    assert take("id,text\nnote_id,note\n1,Well\n", "--header-row", 2) == 1


def test_the_preview_offers_another_header_row():
    rows = [["Run on", datetime.date(2024, 3, 1)], ["id", "text"], ["mrn", "note"], ["7", "Well"]]
    sources = [Source.of_bytes("a.xlsx", workbook(Notes=rows))]
    choices = {label: value for value, label in NotesForm(None, sources).fields["header_row"].choices}
    assert "Work it out (row 2)" in choices
    form = NotesForm({"id": "id", "text": "text", "header_row": choices["Row 3: mrn, note"]}, sources)
    assert form.is_valid()
    assert (form.options().header_row, form.preview.rows) == (3, [["7", "Well"]])
