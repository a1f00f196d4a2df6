import pytest

from annotation.formats.files.sources import Source
from annotation.views.transfer.forms import AnnotationsForm


@pytest.mark.parametrize(
    ("texts", "is_team"),
    [
        ({"first/1": "Fever.", "first/2": "Cough.", "second/1": "Fever.", "second/2": "Cough."}, True),
        ({"train/1": "Fever.", "test/2": "Cough."}, False),
        ({"train/1": "Fever.", "test/1": "Cough."}, False),
    ],
)
def test_only_folders_of_the_same_notes_are_guessed_to_be_several_peoples(texts, is_team):
    files = {f"{name}.txt": text for name, text in texts.items()} | {f"{name}.ann": "" for name in texts}
    sources = [Source.of_bytes(name, content.encode()) for name, content in files.items()]
    assert (AnnotationsForm(None, sources)["whose"].value() == "team") == is_team
