import json

import pytest

from annotation.formats.notes.ids import id_from_text
from annotation.models import Note
from tests.annotation.transfer.commands import goldnote, saved

FIELDS = {"findings": "Small effusion.", "impression": "Likely pneumonia."}


def take(folder, *fields):
    mark = {"to_name": "impression", "value": {"start": 7, "end": 16, "text": "pneumonia", "labels": ["F"]}}
    tasks = [
        {"id": number, "data": data, "annotations": [{"result": [mark]}]}
        for number, data in enumerate(fields, 1)
    ]
    return goldnote("import_annotations", "P", saved(folder, {"a.json": json.dumps(tasks)}), "--gold")


def test_the_order_of_a_tasks_fields_does_not_change_its_note(db, tmp_path):
    goldnote("create_project", "P")
    take(tmp_path, dict(reversed(FIELDS.items())))
    take(tmp_path, FIELDS)
    assert Note.objects.get().text == "Small effusion.\n\nLikely pneumonia."


@pytest.mark.parametrize("key", ["1", id_from_text("Likely pneumonia.")])
def test_a_task_of_which_version_0_1_stored_one_field_is_listed_and_not_added_again(db, tmp_path, key):
    goldnote("create_project", "P")
    goldnote("import_notes", "P", saved(tmp_path, {"a.csv": f"id,text\n{key},Likely pneumonia.\n"}))
    output = take(tmp_path, FIELDS, {"findings": "Lungs are clear.", "impression": "Healed pneumonia."})
    assert sorted(Note.objects.values_list("key", flat=True)) == sorted([key, "2"])
    assert "another text" in output.remarks
