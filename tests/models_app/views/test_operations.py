"""Operations that have a route of their own."""

from datetime import date

from annotation.models import Patient, Project
from annotation.projects.versions import save_lexicon
from annotation.text.lexicon import Lexicon, Terms
from models_app.models import Model
from tests.models_app.browsing import Browser


def test_phrases_given_for_a_new_model_join_those_in_the_lexicon(cast):
    save_lexicon(by=cast.researcher, lexicon=Lexicon((Terms("Symptom", phrases=("fever",)),)))
    Browser(cast).post("new_model", kind="rules", target="Symptom", phrases="cough\nfever")
    assert Project.objects.get(pk=cast.project.pk).lexicon.terms_for("Symptom").phrases == ("fever", "cough")


def test_a_change_through_the_api_keeps_what_it_does_not_name(cast):
    api = Browser(cast)
    api.send("api_models", name="Words", kind="tfidf", target="urgent", follows_gold=False, days_before=5)
    model = Model.objects.get()
    changed = api.send("api_model", model, method="patch", follows_imports=False, days_after=2).json()
    fields = ("name", "follows_gold", "follows_imports", "days_before", "days_after")
    assert [changed[name] for name in fields] == ["Words", False, False, 5, 2]
    assert api.send("api_model", model, method="patch", days_before=None).json()["days_before"] is None


def test_a_window_that_is_refused_shows_why_and_leaves_the_upload_form_usable(cast):
    browser = Browser(cast)
    cast.note("A note.")
    Patient.objects.update(index_date=date(2024, 1, 1))
    browser.send("api_models", name="Words", kind="tfidf", target="urgent")
    page = browser.client.post(browser.url("set_windows"), {"days_before": 5}).text
    assert "Choose at least one model." in page
    assert f'action="{browser.url("patient_table")}"' in page
