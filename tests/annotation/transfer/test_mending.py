"""Undoing an import, correcting details, and keeping erased patients out."""

import datetime
import json
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.urls import reverse

from annotation import migrations
from annotation.access import blinding
from annotation.adjudication import actions as adjudicating
from annotation.assignments import actions as annotating
from annotation.erasure.actions import erase_note, erase_patient
from annotation.erasure.erased_ids import lift_erasure
from annotation.formats.files.sources import Source, find_sources
from annotation.gold.actions import freeze_gold_set
from annotation.gold.selection import FreezeOptions
from annotation.jobs.running import run_job
from annotation.models import Assignment, Erasure, ImportChange, Item, Job, Resolution, Submission
from models_app.predictions.patients import import_patients
from tests.annotation.transfer.commands import goldnote, saved
from tests.exposures import see_markup

HEADER = "note_id,patient_id,date,site,text\n"
FIRST = f"{HEADER}1,00417,2024-04-03,North,First note.\n3,00500,2024-05-06,Nort,Third note.\n"
CORRECTED = (
    f"{HEADER}1,00417,2024-03-04,North,First note.\n3,00500,2024-05-06,North,Third note.\n"
    "4,417,2024-06-06,North,Fourth note.\n"
)
LABELS = "note_id,ann,bob,final,wrong\n1,yes,no,yes,left\n3,no,no,no,right\n"


class Desk:
    """Imports by command, and mends in the browser."""

    def __init__(self, cast, folder):
        self.cast, self.folder, self.project = cast, folder, cast.project
        self.client = cast.client(cast.researcher)

    def run(self, command, files, *options):
        path = saved(self.folder, files)
        self.said = "".join(goldnote(command, "Study", path, *options))
        self.project.refresh_from_db()
        return self.project.transfers.latest("pk")

    def notes(self, table=FIRST, *options):
        return self.run("import_notes", {"notes.csv": table}, *options)

    def labels(self, question, *options):
        return self.run("import_labels", {"labels.csv": LABELS}, "--question", question, *options)

    def brat(self, marks, *options, name="1"):
        return self.run("import_annotations", {f"{name}.ann": marks, f"{name}.txt": "First note."}, *options)

    def page(self, name, transfer):
        return self.client.get(reverse(name, args=[self.project.pk, transfer.pk])).text

    def press(self, name, transfer):
        """With a double click. Clearing the database's files cannot run inside a test's transaction."""
        for _ in range(2):
            assert self.client.post(reverse(name, args=[self.project.pk, transfer.pk])).status_code == 302
        (job,) = Job.objects.filter(state="waiting", kind__in=["undo_import", "take_corrections"])
        run_job(job.pk)
        job.refresh_from_db()
        assert job.state == "done", job.error
        self.project.refresh_from_db()
        return job.result["message"]

    def undo(self, transfer):
        return self.press("undo_import", transfer)

    def details(self):
        rows = self.project.notes.values_list("key", "patient__key", "date", "site")
        return {key: (patient, str(date), site) for key, patient, date, site in rows}

    def answers(self):
        rows = self.project.resolutions.select_related("item__note")
        return {row.item.note.key: row.body.get("answers", row.state) for row in rows}

    def erase(self, key):
        erase_patient(by=self.cast.researcher, patient=self.project.patients.get(key=key))


@pytest.fixture
def desk(cast, tmp_path):
    return Desk(cast, tmp_path)


def test_undoing_removes_only_the_notes_that_the_import_added(desk):
    desk.notes()
    before = desk.details()
    second = desk.notes(CORRECTED)
    assert "Undo this import" in desk.page("import", second)
    assert desk.undo(second) == "The import was undone. Removed 1 note."
    assert desk.details() == before
    assert desk.project.patients.count() == 2
    assert "Undo this import" not in desk.page("import", second)
    desk.notes(CORRECTED)
    assert "4" in desk.details()


def test_notes_in_a_batch_are_named_first_and_stay(desk):
    transfer = desk.notes()
    batch = desk.cast.batch([desk.project.notes.get(key="1")], name="Pilot")
    assert "In the batch “Pilot”" in desk.page("undo_import", transfer)
    assert "partly" in desk.undo(transfer)
    assert list(desk.details()) == ["1"]
    batch.delete()
    desk.undo(transfer)
    assert not desk.details()


@pytest.mark.parametrize("table", [FIRST, "note_id,text\n1,First note.\n"])
def test_a_split_survives_undoing_and_importing_again(desk, table):
    transfer = desk.notes(table)
    desk.project.patients.update(split="test")
    desk.undo(transfer)
    desk.notes(table)
    assert desk.project.notes.get(key="1").patient.split == "test"


def test_a_patient_tables_answers_survive_undoing_the_notes(desk):
    transfer = desk.notes()
    desk.project.patients.filter(key="00417").update(answers={"urgent": ["yes"]})
    desk.undo(transfer)
    assert [patient.key for patient in desk.project.patients.all()] == ["00417"]


def test_labels_by_the_wrong_column_leave_no_trace(desk):
    desk.notes()
    scheme, members = desk.project.scheme, desk.project.members.count()
    transfer = desk.labels("side", "--annotator", "wrong", "--gold", "final")
    desk.undo(transfer)
    assert (desk.project.scheme, desk.project.members.count()) == (scheme, members)
    assert not any(model.objects.exists() for model in (Assignment, Resolution, Item))
    assert not transfer.changes.exists()
    assert not desk.project.batches.exists()
    assert desk.project.notes.count() == 2


@pytest.mark.parametrize("whose", ["--gold", "--annotator"])
def test_undoing_one_question_keeps_a_later_import_of_another(desk, whose):
    desk.notes()
    first = desk.labels("stage", whose, "ann")
    second = desk.labels("urgent", whose, "ann")
    desk.undo(first)
    assert desk.answers() == {"1": {"urgent": ["yes"]}, "3": {"urgent": ["no"]}}
    assert desk.project.scheme.target("stage") is None
    desk.undo(second)
    assert desk.answers() == {}


def test_undoing_puts_back_the_answers_that_were_replaced(desk):
    desk.notes()
    first = desk.labels("side", "--gold", "final")
    before = (desk.answers(), desk.project.scheme)
    second = desk.labels("side", "--gold", "wrong", "--replace")
    assert f"Changed by import {second.pk}" in desk.page("undo_import", first)
    desk.undo(second)
    assert (desk.answers(), desk.project.scheme) == before


def test_undoing_one_annotator_settles_the_others_work_again(desk):
    desk.notes()
    desk.labels("urgent", "--annotator", "ann")
    transfer = desk.labels("urgent", "--annotator", "bob")
    assert desk.answers()["1"] == "disputed"
    desk.undo(transfer)
    assert desk.answers()["1"] == {"urgent": ["yes"]}
    assert {(row.how, row.item.entries.get().wanted) for row in Resolution.objects.all()} == {("single", 1)}


def adjudicate(desk):
    by, item = desk.cast.adjudicator, Item.objects.get(note__key="1")
    work = adjudicating.work_on(adjudicating.open_dispute(by=by, item_id=item.pk))
    work.refresh_from_db()
    decisions = {each.id: {"choice": "edited"} for each in adjudicating.reconciled(by, work).differences}
    edit = annotating.Edit("ruling", work.revision, {"answers": {"urgent": ["no"]}, "reviewed": ["urgent"]})
    adjudicating.finish(by=by, item_id=item.pk, edit=edit, decisions=decisions)


def test_an_adjudicators_work_stands_in_the_way(desk):
    desk.notes()
    transfer = desk.labels("urgent", "--annotator", "ann", "--annotator", "bob")
    adjudicate(desk)
    assert "adjudicator" in desk.page("undo_import", transfer)
    desk.undo(transfer)
    assert desk.answers() == {"1": {"urgent": ["no"]}}
    assert Submission.objects.count() == 2


def test_undoing_imported_gold_brings_back_the_adjudicators_result(desk):
    desk.notes()
    desk.labels("urgent", "--annotator", "ann", "--annotator", "bob")
    adjudicate(desk)
    desk.undo(desk.labels("urgent", "--gold", "final", "--replace"))
    row = Resolution.objects.get(item__note__key="1")
    assert (row.how, row.body["answers"]) == ("adjudicated", {"urgent": ["no"]})


def test_a_gold_set_stands_in_the_way_and_never_changes(desk):
    notes, labels = desk.notes(), desk.labels("urgent", "--gold", "final")
    gold = freeze_gold_set(by=desk.cast.researcher, options=FreezeOptions("Frozen"))
    for transfer in (labels, notes):
        shown = desk.page("undo_import", transfer)
        assert "In the gold set “Frozen”" in shown
        assert "Nothing can be undone" in shown
        desk.undo(transfer)
    assert gold.items.count() == len(desk.answers()) == 2


def test_undoing_annotations_removes_their_notes_and_labels(desk):
    scheme = desk.project.scheme
    desk.undo(desk.brat("T1\tOrdinal 0 5\tFirst\nA1\tOdd T1\n", "--annotator", "ann"))
    assert (desk.project.scheme, desk.details()) == (scheme, {})
    assert not desk.project.members.filter(name="ann").exists()


def test_undoing_replaced_spans_brings_the_earlier_ones_back(desk):
    desk.brat("T1\tSign 0 5\tFirst\n", "--annotator", "ann")
    before = Resolution.objects.get().markup.spans[0].ranges
    desk.undo(desk.brat("T1\tSign 6 10\tnote\n", "--annotator", "ann", "--replace"))
    assert [span.ranges for span in Resolution.objects.get().markup.spans] == [before]


def test_an_import_with_no_record_says_that_it_cannot_be_undone(desk):
    transfer = desk.notes()
    transfer.changes.all().delete()
    desk.project.transfers.update(has_changes_recorded=False)
    assert "cannot be undone" in desk.page("import", transfer)
    assert desk.client.post(reverse("undo_import", args=[desk.project.pk, transfer.pk])).status_code == 400


def test_corrected_details_are_listed_then_taken_from_the_page_then_undone(desk):
    desk.notes()
    before = desk.details()
    transfer = desk.notes(CORRECTED)
    assert "date “2024-03-04” in the file and “2024-04-03” in the project" in desk.said
    assert "Already" not in desk.said
    assert desk.details().items() >= before.items()
    assert "<td>3</td><td>site</td><td>Nort</td><td>North</td>" in desk.page("import", transfer)
    assert desk.press("take_corrections", transfer) == "Corrected 2 notes."
    assert desk.details()["1"] == ("00417", "2024-03-04", "North")
    assert desk.details()["3"] == ("00500", "2024-05-06", "North")
    desk.undo(transfer)
    assert desk.details() == before


def test_a_command_and_the_api_take_corrections_on_request(desk):
    desk.notes()
    desk.notes(CORRECTED, "--replace")
    assert desk.project.notes.get(key="1").date == datetime.date(2024, 3, 4)
    upload = {"files": ContentFile(FIRST.encode(), name="first.csv"), "replace": True}
    run_job(desk.client.post(reverse("api_import_notes", args=[desk.project.pk]), upload).json()["id"])
    assert desk.project.notes.get(key="1").date == datetime.date(2024, 4, 3)


def test_a_blank_cell_corrects_nothing_and_a_note_never_leaves_its_split(desk):
    desk.notes()
    desk.project.patients.filter(key="00417").update(split="test")
    desk.notes(f"{HEADER}1,8,,,First note.\n3,9,,,Third note.\n", "--replace")
    assert desk.details() == {"1": ("00417", "2024-04-03", "North"), "3": ("9", "2024-05-06", "Nort")}
    assert "has a split" in desk.said


@pytest.mark.parametrize("between", [0, 400])
def test_of_two_rows_for_one_note_the_first_stands_and_the_second_is_listed(desk, between):
    filler = "".join(f"n{n},p,,,Text {n}.\n" for n in range(between))
    desk.notes(f"{FIRST}{filler}1,00417,2020-01-01,North,First note.\n", "--replace")
    assert "An earlier row gives this note another date" in desk.said
    assert desk.details()["1"][1] == "2024-04-03"


def test_ids_that_differ_only_by_leading_zeros_are_pointed_out(desk):
    desk.notes()
    assert "zeros" not in desk.said
    desk.notes(f"{CORRECTED}07,a,,,Seventh.\n7,b,,,Eighth.\n70,c,,,Ninth.\n")
    assert "different patients: 00417 and 417." in desk.said
    assert "different notes: 07 and 7." in desk.said


@pytest.mark.parametrize(
    "table",
    [
        FIRST,
        f"{HEADER}new,00417,,,A later note.\n",
        "note_id,text\n1,Edited since.\n",
        "patient_id,date,text\n417,2024-04-03,First note.\n",
        "text\nFirst note.\n",
    ],
)
def test_an_erased_patient_stays_out_of_a_repeated_import(desk, table):
    desk.notes()
    desk.erase("00417")
    transfer = desk.notes(table)
    assert list(desk.details()) == ["3"]
    assert "line 2" in desk.said
    assert "was erased" in desk.said
    kept = json.dumps([*Erasure.objects.values("patient", "note"), transfer.job.result])
    assert "00417" not in kept + default_storage.open(transfer.report_name).read().decode()


def test_an_erased_patient_stays_out_of_labels_annotations_and_patient_tables(desk):
    desk.notes()
    desk.erase("00417")
    desk.labels("urgent", "--gold", "final")
    assert "was erased" in desk.said
    desk.brat("T1\tSign 0 5\tFirst\n", "--gold", name="renamed")
    assert "was erased" in desk.said
    table = saved(desk.folder, {"patients.csv": "patient_id,urgent\n00417,yes\n00500,no\n"})
    report = import_patients(by=desk.cast.researcher, source=find_sources([table])[0])
    assert [(entry.line, "erased" in entry.cause) for entry in report.examples] == [(2, True)]
    assert [patient.key for patient in desk.project.patients.all()] == ["00500"]


def test_another_tools_row_number_is_not_taken_for_an_erased_note(desk):
    def doccano(text):
        line = json.dumps({"id": 1, "text": text, "label": [[0, 3, "Sign"]]})
        desk.run("import_annotations", {"all.jsonl": line}, "--gold", "--format", "doccano")

    doccano("Old text.")
    erase_note(by=desk.cast.researcher, note=desk.project.notes.get())
    doccano("New text.")
    doccano("Old text.")
    assert [note.text for note in desk.project.notes.all()] == ["New text."]


def test_a_patient_who_is_allowed_back_has_their_split_again(desk):
    desk.notes()
    desk.project.patients.update(split="test")
    desk.erase("00417")
    desk.erase("00500")
    url = reverse("allow_erased", args=[desk.project.pk])
    assert "No patient with this id" in desk.client.post(url, {"field": "patient", "id": "417"}).text
    assert "erased with its patient" in desk.client.post(url, {"field": "note", "id": "1"}).text
    assert desk.client.post(url, {"field": "patient", "id": "00417"}).status_code == 302
    desk.notes()
    assert [(note.key, note.patient.split) for note in desk.project.notes.all()] == [("1", "test")]


@pytest.mark.django_db(transaction=True)
def test_erasures_travel_in_an_archive(desk):
    desk.notes()
    desk.erase("00417")
    goldnote("export_project", "Study", "-o", desk.folder / "study.zip")
    goldnote("import_project", desk.folder / "study.zip", "--name", "Copy")
    assert "was erased" in goldnote("import_notes", "Copy", desk.folder / "notes.csv").remarks


def as_version_0_1_left_it(desk):
    ImportChange.objects.all().delete()
    desk.project.transfers.update(has_changes_recorded=False, job=None)
    (name,) = (path.stem for path in Path(migrations.__path__[0]).glob("*_trace_earlier_imports.py"))
    import_module(f"{migrations.__name__}.{name}").trace_imports(apps, SimpleNamespace(connection=connection))


def test_notes_that_version_0_1_imported_are_traced_and_can_be_undone(desk):
    first, second = desk.notes(), desk.notes(f"{CORRECTED}5,a,,,Fifth.\n6,b,,,Sixth.\n")
    desk.labels("urgent", "--gold", "final")
    replacing = desk.labels("urgent", "--gold", "bob", "--replace")
    desk.erase("a")
    as_version_0_1_left_it(desk)
    assert "cannot be undone" in desk.page("import", replacing)
    assert "Nothing can be undone" in desk.page("undo_import", first)
    desk.undo(second)
    assert sorted(desk.details()) == ["1", "3"]


@pytest.mark.parametrize("whose", ["--gold", "--annotator"])
def test_labels_that_version_0_1_imported_by_the_wrong_column_can_be_undone(desk, whose):
    desk.notes()
    desk.labels("urgent", "--gold", "final")
    before = desk.answers(), desk.project.scheme, desk.project.members.count()
    wrong = desk.labels("side", whose, "wrong")
    as_version_0_1_left_it(desk)
    assert desk.undo(wrong) == "The import was undone. Took back its changes to 2 notes."
    assert (desk.answers(), desk.project.scheme, desk.project.members.count()) == before


def test_the_only_annotations_that_version_0_1_imported_can_be_undone(desk):
    desk.notes()
    transfer = desk.brat("T1\tSign 0 5\tFirst\n", "--gold")
    as_version_0_1_left_it(desk)
    desk.undo(transfer)
    assert (desk.answers(), sorted(desk.details())) == ({}, ["1", "3"])


@pytest.mark.parametrize("how", ["undone", "erased"])
def test_whoever_saw_a_notes_markup_is_not_blind_to_it_when_it_is_imported_again(desk, how):
    by, transfer = desk.cast.researcher, desk.notes()
    see_markup(by, [desk.project.notes.get(key="1").pk])
    if how == "undone":
        desk.undo(transfer)
    else:
        desk.erase("00417")
        lift_erasure(by=by, field="patient", id="00417")
    desk.notes(FIRST.replace("\n1,", "\nrenamed,"))
    assert [note.key for note in blinding.unexposed(by.member, desk.project.notes.all())] == ["3"]


@pytest.mark.parametrize("newest_first", [True, False])
def test_patient_tables_can_be_undone_in_any_order(desk, newest_first):
    def table(rows):
        source = Source.of_bytes("patients.csv", f"patient_id,index_date,urgent\n{rows}".encode())
        import_patients(by=desk.cast.researcher, source=source)
        return desk.project.transfers.latest("pk")

    def values():
        return {p.key: (str(p.index_date), *p.answers.values()) for p in desk.project.patients.all()}

    desk.notes()
    desk.labels("urgent", "--gold", "final")
    before = values()
    first, second = table("00417,2024-01-01,yes\nnew,2024-02-02,\n"), table("00417,,no\n")
    listing = desk.client.get(reverse("imports", args=[desk.project.pk])).text
    assert listing.count("Imported a patient table.</td>") == 2
    assert "Undo this import" in desk.page("import", first)
    assert "2 patients" in desk.page("undo_import", first)
    if newest_first:
        assert desk.undo(second) == "The import was undone. Took back its changes to 1 patient."
        assert values()["00417"] == ("2024-01-01", ["yes"])
    else:
        desk.undo(first)
        assert values() == before | {"00417": ("None", ["no"])}
    desk.undo(first if newest_first else second)
    assert values() == before
