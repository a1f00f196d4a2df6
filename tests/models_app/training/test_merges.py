import pytest
from msgspec.structs import replace

from annotation.models import Patient
from annotation.projects.versions import save_lexicon
from annotation.scheme.actions import edit_scheme, merge_labels
from annotation.text.lexicon import Lexicon, Terms
from annotation.text.scheme import Label
from annotation.text.scheme_editing import with_part
from models_app.lexicon.actions import restore_lexicon
from models_app.lexicon.workbench import Workbench
from models_app.models import Curve, Proposal
from tests.cast import run_waiting_jobs
from tests.marked import marked
from tests.models_app.browsing import Browser
from tests.models_app.study import freeze, in_split, resolve, scored, train, trained

KINDS = ("Has a [cough](Symptom) today", "Has a [rash](Sign) today", "Is well today")


@pytest.fixture
def gold_set(cast):
    for number, split in enumerate(["train"] * 12 + ["validation"] * 6 + ["test"] * 3):
        text, markup = marked(f"{KINDS[number % 3]}, visit {number}.")
        note = in_split(cast.note(text), split)
        resolve(cast, note, replace(markup, reviewed=cast.project.scheme.reviewable_ids()))
    lists = (Terms("Symptom", phrases=("cough",)), Terms("Sign", phrases=("rash",)))
    save_lexicon(by=cast.researcher, lexicon=Lexicon(lists))
    return freeze(cast)


def merge(cast, label="Sign", into="Symptom"):
    scheme = cast.project.scheme
    merge_labels(by=cast.researcher, label=scheme.label(label), into=scheme.label(into))


def positives(evaluation, unit="note"):
    return evaluation.scores[unit]["answers"][0]["positives"]


def test_the_workbench_and_proposals_call_no_match_of_a_merged_label_a_false_alarm(cast, gold_set):
    before = cast.project.lexicon_version
    merge(cast)
    restore_lexicon(by=cast.researcher, version=before, based_on=cast.project.lexicon_version.number)
    lexicon = cast.project.lexicon
    result = Workbench(cast.researcher, lexicon).trial(lexicon.terms_for("Symptom")).scores[-1].result
    assert (result.false_alarms, result.validation.right, result.validation_spans.exact.f1) == ([], 4, 1)
    run_waiting_jobs()
    assert not Proposal.objects.exists()


def test_a_merge_renews_the_open_proposals(cast, gold_set):
    save_lexicon(by=cast.researcher, lexicon=Lexicon((Terms("Symptom", phrases=("cough",)),)))
    run_waiting_jobs()
    assert list(Proposal.objects.values_list("target", "phrase")) == [("Sign", "rash")]
    merge(cast)
    assert not Proposal.objects.exists()
    run_waiting_jobs()
    assert list(Proposal.objects.values_list("target", "phrase")) == [("Symptom", "rash")]


@pytest.mark.parametrize("kind", ["tfidf", "rules"])
def test_a_new_model_learns_and_is_scored_through_the_merge(cast, gold_set, kind):
    merge(cast)
    version = trained(cast, kind, "Symptom")
    assert version.examples == [["yes", 8], ["no", 4]]
    assert version.evaluations.get().scores["note"]["overall"]["macro_f1"]["value"] == 1
    assert "out of date" not in Browser(cast).read("model_version", version)


def test_a_label_can_be_merged_into_one_that_is_newer_than_the_gold_set(cast, gold_set):
    edit_scheme(by=cast.researcher, scheme=with_part(cast.project.scheme, Label("", "Skin")), summary="")
    skin = cast.project.scheme.target("Skin").id
    merge(cast, into=skin)
    assert trained(cast, "tfidf", skin).examples == [["yes", 4], ["no", 8]]


@pytest.mark.parametrize("target", ["Symptom", "Sign"])
def test_an_earlier_version_says_it_is_out_of_date_and_is_judged_afresh(cast, gold_set, target):
    first, browser = trained(cast, "rules", target), Browser(cast)
    merge(cast)
    assert "These scores are out of date" in browser.read("model_version", first)
    assert "Out of date" in browser.read("models")
    for name in ("model_version", "model_card", "predictions"):
        assert "its predictions are out of date" in browser.read(name, first)
    second = train(cast, first.model)
    assert second.is_live and second.recipe.target == "Symptom"
    again = first.evaluations.get()
    spans = again.scores["note"]["spans"]["exact"]
    assert (positives(again), spans["right"], spans["false_alarms"], spans["misses"]) == (4, 2, 0, 2)
    assert "out of date" not in browser.read("compare_versions", second, **{"with": first.pk})


def test_undoing_a_merge_makes_earlier_scores_current_again(cast, gold_set):
    version, scheme = trained(cast, "rules", "Symptom"), cast.project.scheme
    merge(cast)
    edit_scheme(by=cast.researcher, scheme=scheme, summary="Undone")
    assert "out of date" not in Browser(cast).read("model_version", version)


def test_patients_own_labels_and_looks_at_test_follow_a_merge(cast, gold_set):
    scored(cast, trained(cast, "rules", "Sign"), "test")
    Patient.objects.filter(split="validation").update(answers={"Sign": ["yes"], "Symptom": ["no"]})
    merge(cast)
    version = trained(cast, "rules", "Symptom")
    assert positives(version.evaluations.get(), "patient") == 6
    assert len(Browser(cast).get("model_version", version).context["looks"]) == 1


def test_a_curve_and_trials_from_before_a_merge_say_so_and_a_new_curve_reads_through_it(cast, gold_set):
    browser, model = Browser(cast), trained(cast, "tfidf", "Symptom").model
    form = {"target": "Symptom", "gold_set": gold_set.pk, "methods": ["tfidf/default"], "trials": 0}
    form |= {"sizes": "12", "repeats": 1, "goals": "0.9"}
    assert "yes 2, no 4" in browser.post("new_curve", **form)
    browser.post("tune_model", model, trials=1, minutes=1)
    merge(cast)
    assert "This curve is out of date" in browser.read("curve", Curve.objects.get())
    assert "These trials are out of date" in browser.read("tuning", model.tunings.get())
    assert "yes 4, no 2" in browser.post("new_curve", **form)


def test_a_comparison_names_the_version_whose_scores_are_out_of_date(cast, gold_set):
    earlier = trained(cast, "rules", "Symptom")
    merge(cast)
    later = trained(cast, "rules", "Symptom")
    shown = Browser(cast).read("compare_versions", later, **{"with": earlier.pk})
    assert f"{earlier}</a>: These scores are out of date" in shown
    assert shown.count("out of date") == 1
