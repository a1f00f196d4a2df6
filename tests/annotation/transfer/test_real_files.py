"""Public corpora, other tools' samples and the hard cases, through the commands."""

import csv
import re
from urllib.parse import unquote

import openpyxl
import pytest
from django.core.management import CommandError

from annotation.models import Assignment, Note, Project
from annotation.text.validation import check_parts, check_use, well_formed
from tests.annotation.formats.annotations.brat_samples import annotations
from tests.annotation.transfer.commands import exported, goldnote
from tests.real_data import CASES, DATA, needs_real_data

pytestmark = needs_real_data


@pytest.fixture(autouse=True)
def project(db):
    goldnote("create_project", "P")


@pytest.mark.slow
@pytest.mark.parametrize(
    "corpus",
    [
        *("brat/examples", "brat/iula-crlf", "brat/meddocan", "brat/ct-ebm-sp"),
        *(f"brat/four-annotators/example-project/{name}" for name in ("Lisa", "Maria", "Max", "Peter")),
        *(f"lct/{part}/annotator_{number}" for part in ("training", "batch1") for number in (1, 2)),
    ],
)
def test_a_brat_corpus_comes_back_with_the_same_annotations(corpus, tmp_path):
    assert "Left out" not in goldnote("import_annotations", "P", DATA / corpus, "--annotator", "a").remarks
    scheme = Project.objects.get().scheme
    for body, text in Assignment.objects.values_list("latest__body", "item__note__text"):
        editable = well_formed(body, (0, len(text)))
        check_parts(editable, scheme, text)
        check_use(editable, scheme)
    goldnote("export", "P", "--annotator", "a", "--format", "brat", "-o", tmp_path / "out")
    originals, copies = sorted((DATA / corpus).rglob("*.ann")), sorted((tmp_path / "out").glob("*.ann"))
    assert len(copies) == len(originals)
    for copy in copies:
        (original,) = (path for path in originals if path.as_posix().endswith(f"/{unquote(copy.name)}"))
        assert copy.with_suffix(".txt").read_bytes() == original.with_suffix(".txt").read_bytes()
        assert annotations(copy) == annotations(original), original


def test_each_hard_brat_case_has_its_spans(tmp_path):
    output = goldnote("import_annotations", "P", CASES / "brat", "--annotator", "a")
    lines = exported(tmp_path, "P", "--annotator", "a")
    assert {id: [span["text"] for span in line["spans"]] for id, line in lines.items()} == {
        **{id: ["cough"] for id in ["crlf-counted-once", "crlf-counted-twice"]},
        **{id: ["fever"] for id in ["emoji-code-points", "emoji-utf16"]},
        **{id: ["rash"] for id in ["form-feed", "broken-line"]},
        "line-wrap": ["chest pain"],
        "possible": ["pneumonia", "-ve"],
        "discontinuous": ["left arm", "right arm"],
        "crossing": ["acute chest", "chest pain", "chest"],
    }
    assert re.findall(r"(\S+), line (\d)", output.remarks) == [
        ("brat/broken-line.ann", "1"),
        ("brat/broken-line.ann", "3"),
    ]


@pytest.mark.parametrize("name", ["clean.csv", "excel-windows.csv"])
def test_the_same_three_notes_come_from_either_saving(name):
    goldnote("import_notes", "P", CASES / "notes" / name)
    assert [
        (note.key, note.patient.key, str(note.date), note.text) for note in Note.objects.order_by("key")
    ] == [
        ("001", "00417", "2024-03-15", "Patient’s temperature was 38 °C.\nNo cough; lives alone."),
        ("002", "00417", "2024-04-21", "Café-au-lait spots. Takes 50 µg daily."),
        ("003", "00988", "2024-05-30", "NA"),
    ]


def test_split_rows_join_in_numeric_order():
    goldnote("import_notes", "P", CASES / "notes/split-over-lines.csv")
    items = "".join(f"Item {number}. " for number in range(3, 10))
    assert Note.objects.get().text == f"Denies shortness of breath. {items}Plan: rest."


def test_rich_text_becomes_text_and_a_formula_stays_text(tmp_path):
    goldnote("import_notes", "P", CASES / "notes/rich-text.csv")
    assert list(Note.objects.order_by("pk").values_list("text", flat=True)) == [
        *["Temp 38°C.\nNo cough."] * 2,
        "BP <120 and HR >60. <script>alert(1)</script>",
        '=HYPERLINK("x")',
    ]
    for format in ("csv", "xlsx"):
        goldnote("export", "P", "--notes", "--format", format, "-o", tmp_path / f"a.{format}")
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)
    first = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A5"]
    assert (first.value, first.data_type) == ("=1+1", "s")


@pytest.mark.parametrize(("path", "notes"), [("omop/note.csv", 849), ("fhir", 1215)])
def test_a_warehouse_sample_imports_whole(path, notes):
    assert goldnote("import_notes", "P", DATA / "formats" / path).result == f"Imported {notes:,} notes.\n"
    assert not Note.objects.filter(patient__is_assumed=True).exists()


@pytest.mark.parametrize(
    ("path", "notes", "spans"),
    [
        ("bioc/1.xml", 2, 5),
        ("bioc/eco/ECO_3_BioC_A2.xml", 9, 97 - 6),
        ("cas-xmi", 6, 993),
        ("doccano/relation_extraction/example.jsonl", 1, 4),
        ("ehost/ehost_split_anno", 1, 5),
        ("ehost/ehost_test_corpus", 2, 14),
        ("label-studio/converter/csv_test_history.json", 1, 0),
        ("medtator/ENTITY_RELATION_TASK", 5, 137),
        ("medtator/IAA_TASK", 5, 93),
    ],
)
def test_another_tools_sample_imports(path, notes, spans):
    """The files' elements, less six exact repeats in BioC."""
    goldnote("import_annotations", "P", DATA / "formats" / path, "--annotator", "a")
    found = sum(len(assignment.latest.markup.spans) for assignment in Assignment.objects.all())
    assert (Note.objects.count(), found) == (notes, spans)


@pytest.mark.parametrize("sample", ["cold", "external", "ignore", "many-notes", "sublabels"])
def test_a_label_studio_sample_with_its_text_removed_is_refused_for_that(sample):
    with pytest.raises(CommandError, match="holds no note text"):
        goldnote("import_annotations", "P", DATA / "formats/label-studio" / sample, "--gold")
