import csv
import datetime
import json

import bioc
import pyarrow.json
import pytest
from bioc import biocxml
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.urls import reverse

from annotation.formats.annotations import jsonl
from annotation.models import AuditEntry, Exposure, GoldSet, Member, Note, Patient, Transfer
from annotation.signals import notes_erased
from annotation.transfer.actions import delete_old_files
from tests.annotated import annotate
from tests.annotation.formats.annotations.brat_samples import EVERY_LINE, TEXT
from tests.annotation.transfer.commands import exported, goldnote, saved
from tests.cast import run_waiting_jobs
from tests.marked import marked


@pytest.fixture
def gold(db, tmp_path):
    goldnote("create_project", "P")
    more = "T5\tSite 24 29\tchest\nA3\tNegated T4\n"
    saved(tmp_path / "in", {"7.txt": TEXT, "7.ann": EVERY_LINE + more})
    goldnote("import_annotations", "P", tmp_path / "in", "--gold")
    goldnote("freeze", "P", "g", "--split", "0/0/100")

    def export(format):
        path = tmp_path / f"as-{format}"
        return path, goldnote("export", "P", "--gold", "g", "--format", format, "-o", path).remarks

    return export


def test_gold_moves_to_another_project_with_its_split_and_datasheet(gold, tmp_path):
    folder, _ = gold("jsonl-splits")
    assert GoldSet.objects.get().content_hash in (folder / "README.md").read_text()
    assert "*id0" not in (folder / "README.md").read_text(), "Hugging Face's loader misreads YAML aliases"
    goldnote("create_project", "Q")
    goldnote("import_annotations", "Q", folder, "--gold")
    goldnote("freeze", "Q", "g", "--split", "100/0/0")
    assert exported(tmp_path, "Q", "--gold", "g") == exported(tmp_path, "P", "--gold", "g")


def test_an_export_never_mixes_into_a_folder_that_has_files(gold):
    gold("brat")
    with pytest.raises(CommandError, match="new or empty folder"):
        gold("brat")


def test_bio_tags_keep_the_longest_span_and_say_what_they_left_out(gold):
    path, remarks = gold("conll")
    assert " ".join(path.read_text().split("\n\n")[1].split()) == (
        "Aspirin B-Drug ( O ASA B-Drug ) O eased B-Easing the O chest B-Finding pain I-Finding . O"
    )
    assert "overlaps a longer one: 1" in remarks
    assert "cannot hold relations: 1" in remarks


def test_note_nlp_says_which_terms_exist(gold):
    with gold("omop")[0].open(newline="") as file:
        rows = {row["lexical_variant"]: row for row in csv.DictReader(file)}
    assert [rows[words]["term_exists"] for words in ("Aspirin", "chest pain", "eased")] == ["Y", "N", "Y"]
    assert (rows["chest pain"]["note_id"], rows["chest pain"]["offset"]) == ("7", "24")


def test_the_bioc_library_validates_the_export(gold):
    collection = biocxml.loads(gold("bioc")[0].read_text())
    bioc.validate(collection)
    assert len(collection.documents[0].passages[0].annotations) == 5


def test_a_field_that_first_comes_late_is_within_arrows_first_block(cast, tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl, "_SNIFFED_BYTES", 100)
    for number in range(5):
        cast.note("Plain words. " * 10, site="North" * (number == 4))
    assert next(iter(exported(tmp_path, "Study", "--notes").values()))["site"] == "North"
    assert pyarrow.json.read_json(tmp_path / "out.jsonl").num_rows == 5


def call(cast, who, name, data, **options):
    client = cast.client(who)
    started = client.post(reverse(name, args=[cast.project.pk]), data, **options)
    assert started.status_code == 202, started.content
    run_waiting_jobs()
    return client.get(reverse("api_job", args=[cast.project.pk, started.json()["id"]])).json()["result"]


def export_by_api(cast, who, **options):
    return call(cast, who, "api_exports", options, content_type="application/json")


def test_the_api_imports_and_gives_the_report(cast):
    table = SimpleUploadedFile("a.csv", b"key,words,a\n1,Has fever.,yes\n=2,,no\n")
    result = call(cast, cast.researcher, "api_import_notes", {"files": table, "id": "key", "text": "words"})
    assert result["counts"] == {"added": 1, "left_out": 1}
    assert (
        b"a.csv,3,'=2,The note is empty." in cast.client(cast.researcher).get(result["report_url"]).getvalue()
    )
    assert not default_storage.exists(Transfer.objects.get().stored(0))
    table.seek(0)
    options = {"files": table, "id": "key", "question": "urgent", "annotators": ["a"]}
    assert call(cast, cast.researcher, "api_import_labels", options)["counts"]["stored"] == 1
    pair = [SimpleUploadedFile("1.txt", b"Has fever."), SimpleUploadedFile("1.ann", b"T1\tSign 4 9\tfever")]
    assert (
        call(cast, cast.researcher, "api_import_annotations", {"files": pair, "gold": True})["counts"][
            "stored"
        ]
        == 1
    )


def test_a_researcher_who_annotates_exports_nothing_of_their_open_notes(cast):
    both = cast.member("both", is_researcher=True, is_annotator=True, may_export_text=True)
    done, open_note = annotate(cast, "[fever](Symptom)", "fever"), cast.note("rash")
    cast.batch([open_note], (cast.first, both))
    cast.hand_in(cast.first, open_note, marked("[rash](Sign)")[1])
    result = export_by_api(cast, both, format="jsonl", annotator="first")
    lines = cast.client(both).get(result["file_url"]).getvalue().splitlines()
    assert [json.loads(line)["note_id"] for line in lines] == [done.key]
    assert result["notices"] == ["Items left out because you have their notes to annotate blind: 1."]
    assert list(Exposure.objects.filter(member=both.member).values_list("note_id", flat=True)) == [done.pk]
    assert {"exported", "downloaded export"} <= set(
        AuditEntry.objects.filter(who="both").values_list("action", flat=True)
    )

    others = export_by_api(cast, cast.researcher, format="jsonl", annotator="first")
    assert cast.client(both).get(others["file_url"]).status_code == 404


def test_text_leaves_only_with_the_right_to_export_it(cast):
    annotate(cast, "[fever](Symptom)", "fever")
    waiting = export_by_api(cast, cast.researcher, format="csv", annotator="first")
    labels = export_by_api(cast, cast.researcher, format="labels-csv", annotator="first")
    Member.objects.update(may_export_text=False)
    client = cast.client(cast.researcher)
    assert client.get(labels["file_url"]).status_code == 403
    assert client.get(waiting["file_url"]).status_code == 403
    assert (
        client.post(
            reverse("api_exports", args=[cast.project.pk]), {"format": "omop"}, "application/json"
        ).status_code
        == 403
    )
    table = client.get(
        export_by_api(cast, cast.researcher, format="labels-csv", annotator="first")["file_url"]
    ).getvalue()
    assert b"yes" in table
    assert b"fever" not in table


@pytest.mark.parametrize("cause", ["erasure", "age"])
def test_a_waiting_export_is_deleted(cast, cause, django_capture_on_commit_callbacks):
    cast.note("fever")
    export_by_api(cast, cast.researcher, format="jsonl")
    transfer = Transfer.objects.get()
    delete_old_files()
    assert default_storage.exists(transfer.stored(0))
    if cause == "age":
        Transfer.objects.update(created_at=transfer.created_at - datetime.timedelta(hours=25))
        delete_old_files()
    else:
        with django_capture_on_commit_callbacks(execute=True):
            notes_erased.send(
                Note,
                by=cast.researcher,
                note_ids=[Note.objects.get().pk],
                patient_ids=[Patient.objects.get().pk],
            )
    assert not default_storage.exists(transfer.stored(0))
