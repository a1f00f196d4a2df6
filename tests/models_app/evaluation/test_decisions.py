import numpy as np
import pytest

from annotation.errors import UserError
from models_app.engines.protocol import Target
from models_app.evaluation.decisions import combine, decide, positive_answer, roll_up, threshold_for
from models_app.evaluation.doubt import contradiction, disagreement, doubt
from tests.toy_notes import GRADE, LONELY, SYMPTOMS


def yes(*probabilities):
    return np.column_stack([probabilities, 1 - np.array(probabilities)])


SCORED = yes(0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2)
GOLD = yes(1, 1, 0, 1, 0, 1, 0) > 0


@pytest.mark.parametrize(
    "answers", [("No", "Yes"), ("yes", "no"), ("0", "1"), ("none", "Yes"), ("no", "sure")]
)
def test_the_positive_answer_is_found_in_either_place(answers):
    assert positive_answer(Target("t", answers)) in ("Yes", "yes", "1", "sure")


def test_a_threshold_overrides_the_likeliest_answer():
    assert decide(yes(0.3, 0.2, 0.6), LONELY, 0.3).tolist() == [[1, 0], [0, 1], [1, 0]]
    assert decide(yes(0.6), LONELY, 0.7).tolist() == [[0, 1]]
    grades = np.array([[0.5, 0.1, 0.3, 0.1]])
    assert decide(grades, GRADE, {"high": 0.25}).argmax() == decide(grades, GRADE, {"low": 0.6}).argmax() == 2
    assert decide(np.array([[0.6, 0.6, 0.4]]), SYMPTOMS, {"cough": 0.7}).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"precision": 1}, (0.75, 1, 0.5)),
        ({"precision": 0.7}, (0.5, 0.75, 0.75)),
        ({"recall": 1}, (0.25, 4 / 6, 1)),
    ],
)
def test_a_threshold_gives_what_was_wanted_at_the_least_cost(wanted, expected):
    found = threshold_for(GOLD, SCORED, LONELY, **wanted)
    assert (found.value, found.precision, found.recall) == pytest.approx(expected)


def test_weights_move_the_threshold():
    assert threshold_for(GOLD, SCORED, LONELY, precision=0.7, weights=[1, 1, 9, 1, 1, 1, 1]).value == 0.75


def test_a_threshold_that_cannot_be_had_is_refused():
    with pytest.raises(UserError, match=r"The highest is 0\.571"):
        threshold_for(GOLD, yes(*[0.5] * 7), LONELY, precision=0.9)
    with pytest.raises(UserError, match="Say which answer"):
        threshold_for(np.eye(4, dtype=bool), np.eye(4), GRADE, recall=0.9)


def test_and_needs_every_model_and_or_needs_one():
    models = [yes(1, 1, 0, 0), yes(0.8, 0.2, 0.8, 0.2)]
    assert combine(models, LONELY, "and") == pytest.approx(yes(0.8, 0.2, 0, 0))
    assert combine(models, LONELY, "or") == pytest.approx(yes(1, 1, 0.8, 0.2))
    assert combine(models, LONELY, "mean") == pytest.approx(yes(0.9, 0.6, 0.4, 0.1))
    grades = [np.array([[0.6, 0.2, 0.2, 0]]), np.array([[0.2, 0.2, 0.6, 0]])]
    assert combine(grades, GRADE, "or", "high") == pytest.approx(np.array([[0.8 / 3, 0.4 / 3, 0.6, 0]]))


def test_sentences_roll_up_to_notes():
    keys, notes = roll_up(yes(0.1, 0.3, 0.9, 0.2), ["b", "a", "b", "a"], LONELY)
    assert keys == ["b", "a"] and notes == pytest.approx(yes(0.9, 0.3))
    assert roll_up(notes, ["p", "p"], LONELY, "all")[1] == pytest.approx(yes(0.3))
    assert roll_up(np.array([[0.9, 0.1, 0], [0.2, 0.8, 0]]), "aa", SYMPTOMS)[1].tolist() == [[0.9, 0.8, 0]]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [(("None", "mild", "severe"), 2), (("Not_mentioned", "no", "yes"), 2), (("left", "right", "both"), 0)],
)
def test_a_sentence_that_says_nothing_does_not_outvote_one_that_does(answers, expected):
    sentences = np.array([[0.99, 0.01, 0], [0.2, 0.05, 0.75]])
    assert roll_up(sentences, "aa", Target("t", answers))[1].argmax() == expected


def test_doubt_disagreement_and_contradiction_rank_items():
    assert doubt(yes(0.5, 0.9, 0), LONELY) == pytest.approx([1, 0.2, 0])
    assert doubt(np.array([[0.99, 0.45, 0]]), SYMPTOMS) == pytest.approx([0.9])
    assert disagreement([yes(1, 0.6), yes(0.1, 0.6)]) == pytest.approx([0.9, 0])
    assert contradiction(yes(1, 0) > 0, yes(0.9, 0.9)) == pytest.approx([0.1, 0.9])


def test_items_that_and_rules_out_tie_exactly_so_both_answers_have_one_auc():
    learned = np.random.default_rng(0).random(200)
    assert (combine([yes(*learned), yes(*np.zeros(200))], LONELY, "and") == [0, 1]).all()
