import csv

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.urls import reverse

from annotation.models import Assignment, Resolution
from tests.annotation.formats.annotations.samples import inception
from tests.annotation.transfer.commands import goldnote, saved
from tests.cast import run_waiting_jobs

PUBTATOR = "7|t|A case.\n7|a|Has cough.\n7\t12\t17\tcough\tDisease\tMEDIC:D003371\n"


@pytest.fixture
def export(db, tmp_path):
    goldnote("create_project", "P")

    def written(format):
        goldnote("export", "P", "--annotator", "a", "--format", format, "-o", tmp_path / format)
        return tmp_path / format

    return written


def test_a_pubtator_code_goes_out_as_a_brat_reference(export, tmp_path):
    goldnote("import_annotations", "P", saved(tmp_path, {"a.pubtator": PUBTATOR}), "--annotator", "a")
    assert "N1\tReference T1 MEDIC:D003371" in (export("brat") / "7.ann").read_text()


def test_pubtator_comes_in_through_the_api(cast):
    given = {"files": SimpleUploadedFile("a.txt", PUBTATOR.encode()), "annotator": "a"}
    cast.client(cast.researcher).post(reverse("api_import_annotations", args=[cast.project.pk]), given)
    run_waiting_jobs()
    assert [code.entry for code in Assignment.objects.get().latest.markup.normalisations] == ["D003371"]


def test_an_annotators_work_does_not_stand_in_for_unfinished_curation(export, tmp_path):
    saved(tmp_path / "in", inception("CURATION_IN_PROGRESS"))
    with pytest.raises(CommandError, match="Nothing could be imported"):
        goldnote("import_annotations", "P", tmp_path / "in", "--gold")
    assert not Resolution.objects.exists()


def test_note_nlp_keeps_an_uncertain_term_and_a_signed_word_as_they_are(export, tmp_path):
    standoff = "T1\tF 9 13\trash\nA1\tUncertain T1\nT2\tF 15 18\t-ve\nT3\tF 19 26\t-SUM(1)\n"
    saved(tmp_path / "in", {"1.txt": "Possible rash. -ve -SUM(1)", "1.ann": standoff})
    goldnote("import_annotations", "P", tmp_path / "in", "--annotator", "a")
    with export("omop").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["lexical_variant"] for row in rows] == ["rash", "-ve", "'-SUM(1)"]
    assert (rows[0]["term_exists"], "Uncertain=yes" in rows[0]["term_modifiers"]) == ("Y", True)
