"""Promise 7: rules are not tested on a patient whose note was in view while they were written."""

import pytest
from django.urls import reverse

from annotation.text.lexicon import Lexicon, Terms
from models_app.experiments.actions import CurveDesign, create_curve, start_curve
from models_app.lexicon.workbench import Workbench
from models_app.training.models import set_phrases
from tests.models_app.study import add_gold, answered, finish, freeze, in_split, resolve, scored, trained


def in_the_workbench(cast, note):
    terms = Terms("urgent", "yes", ("angina",))
    Workbench(cast.researcher, Lexicon((terms,))).trial(terms)


def on_its_own_page(cast, note):
    cast.client(cast.researcher).get(reverse("lexicon_note", args=[cast.project.pk, note.pk]))


@pytest.mark.parametrize("show", [in_the_workbench, on_its_own_page])
def test_a_patient_who_was_shown_is_left_out_of_the_test_scores_of_later_rules(cast, show):
    add_gold(cast)
    free = cast.note("Angina since noon.")
    set_phrases(by=cast.researcher, target="urgent", phrases=["chest pain"])
    earlier = trained(cast, "rules")
    show(cast, free)
    set_phrases(by=cast.researcher, target="urgent", phrases=["chest pain", "angina"])
    resolve(cast, in_split(free, "test"), answered("yes"))
    gold_set = freeze(cast)
    versions = (earlier, trained(cast), trained(cast, "rules"))
    tests = [scored(cast, version, "test", gold_set) for version in versions]
    assert [each.scores["note"]["items"] for each in tests] == [5, 5, 4]
    assert "while the lexicon was being written: 1." in tests[-1].remarks[0]
    curve = create_curve(
        by=cast.researcher,
        gold_set=gold_set,
        design=CurveDesign(
            {"Rules": versions[-1].recipe},
            sizes=[12],
            repeats=1,
            on_test=True,
        ),
    )
    finish(start_curve(by=cast.researcher, curve=curve))
    curve.refresh_from_db()
    assert "(4 items" in curve.scored_on
