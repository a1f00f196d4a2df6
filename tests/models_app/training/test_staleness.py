from datetime import date

import pytest

from annotation.erasure.actions import erase_patient
from annotation.formats.records import NoteRecord, TransferReport
from annotation.models import Patient
from annotation.transfer.note_import import import_notes
from models_app.evaluation.curves import DrawResult, summarise
from models_app.models import Curve
from models_app.predictions.actions import set_window
from models_app.predictions.chunks import Applier
from models_app.training.models import set_following
from tests.cast import run_waiting_jobs
from tests.models_app.browsing import Browser
from tests.models_app.study import URGENT, add_gold, applied, freeze, scored, trained


@pytest.fixture
def notes(cast):
    made = add_gold(cast)
    freeze(cast)
    return made


def import_note(cast, day=None):
    import_notes(
        by=cast.researcher, records=[NoteRecord("late", "new", URGENT, day)], report=TransferReport()
    )


def row_of_new_patient(cast, version):
    rows = Browser(cast).read("download_patient_predictions", version).splitlines()
    return next(row for row in rows if row.startswith("new,")).split(",")[2:4]


@pytest.mark.parametrize("follows_imports", [True, False])
def test_after_an_import_no_table_says_that_a_patient_with_a_note_has_none(cast, notes, follows_imports):
    Patient.objects.create(project=cast.project, key="new")
    version, browser = trained(cast), Browser(cast)
    set_following(by=cast.researcher, model=version.model, gold=True, imports=follows_imports)
    applied(cast, version)
    assert row_of_new_patient(cast, version) == ["0", "no notes"]
    import_note(cast)
    assert "no notes" not in browser.read("patient_predictions", version)
    assert 'Browse</a> <span class="badge warn">Out of date' in browser.read("model", version.model)
    for name in ("download_patient_predictions", "download_predictions"):
        assert "has not finished being applied" in browser.get(name, version).text
    applied(cast, version)
    assert row_of_new_patient(cast, version) == ["1", "yes"]


def test_a_date_that_a_later_import_gives_a_note_reaches_the_table_of_patients(cast, notes):
    Patient.objects.create(project=cast.project, key="new", index_date=date(2024, 1, 1))
    import_note(cast)
    version = trained(cast)
    set_window(by=cast.researcher, model=version.model, days_before=5, days_after=5)
    applied(cast, version)
    import_note(cast, date(2024, 1, 2))
    run_waiting_jobs()
    assert row_of_new_patient(cast, version) == ["1", "yes"]


def test_a_note_that_arrives_while_patients_are_rolled_up_is_counted(cast, notes, monkeypatch):
    version, roll_up = trained(cast), Applier.roll_up_patients
    set_following(by=cast.researcher, model=version.model, gold=True, imports=False)
    monkeypatch.setattr(Applier, "roll_up_patients", lambda *given: (roll_up(*given), import_note(cast)))
    applied(cast, version)
    assert row_of_new_patient(cast, version) == ["1", "yes"]


def test_scores_say_when_the_window_has_changed_or_an_item_was_erased(cast, notes):
    Patient.objects.filter(split="validation").update(answers={"urgent": ["yes"]})
    version, browser = trained(cast), Browser(cast)
    assert "out of date" not in browser.read("model_version", version)
    set_window(by=cast.researcher, model=version.model, days_before=5, days_after=5)
    assert "labels or window have changed" in browser.read("model_card", version)
    scored(cast, version, "validation")
    assert "out of date" not in browser.read("model_version", version)
    erase_patient(by=cast.researcher, patient=notes["validation"][0].patient)
    assert "items have been erased" in browser.read("model_version", version)


def test_an_unfinished_curve_names_no_size_and_gives_no_advice(cast, notes):
    browser = Browser(cast)
    form = {"target": "urgent", "gold_set": freeze(cast).pk, "methods": ["tfidf/default"], "trials": 0}
    browser.post("new_curve", **form, sizes="10 12", repeats=2, goals="1")
    Curve.objects.get().draws.filter(size=12).delete()
    page = browser.read("curve", Curve.objects.get())
    assert "<dd>not known<" in page and "The curve is not finished" in page and "not reached" not in page


def test_a_curve_advises_when_its_three_largest_sizes_are_close():
    draws = [DrawResult(size, 0, size, 1 - 20 / size) for size in (100, 200, 400, 450, 500)]
    assert summarise(draws)["advice"]["gain"] == pytest.approx(0.02)
