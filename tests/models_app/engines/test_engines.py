"""What the TF-IDF and neural engines both promise."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from annotation.errors import UserError
from models_app.engines.cnn import engine as cnn
from models_app.engines.examples import shortfalls
from models_app.engines.protocol import Example, Target, Training, silent
from models_app.engines.tfidf import engine as tfidf
from models_app.evaluation.decisions import decide
from tests.toy_notes import GRADE, LONELY, PHRASES, SYMPTOMS, notes, texts, training, truth

pytestmark = pytest.mark.parametrize("kind", ["tfidf", pytest.param("cnn", marks=pytest.mark.slow)])

MODULES = {"tfidf": tfidf, "cnn": cnn}
QUICK = {"tfidf": {}, "cnn": {"epochs": 30}}
ODD_TEXTS = ["", " \r\n", "...", "x", "😀 İİ ß café \x00 \ud800 feels lonely", "孤独です", "a" * 20_000]


@cache
def trained(kind, target):
    return MODULES[kind].fit(training(target), QUICK[kind], silent)


@pytest.mark.parametrize("target", [LONELY, GRADE, SYMPTOMS], ids=lambda target: target.id)
def test_learns_binary_multi_class_and_multi_label_targets(kind, target):
    unseen = notes(target, 40, seed=1)
    probabilities = trained(kind, target).predict(texts(unseen))
    assert (decide(probabilities, target) == truth(unseen, target)).all()
    assert np.allclose(probabilities.sum(axis=1), 1) != target.several


def test_reads_to_the_end_of_a_long_note_and_keeps_numbers(kind):
    padding = "review bloods next month " * 5000
    probabilities = trained(kind, GRADE).predict([f"{padding} tumour grade {grade}" for grade in (1, 2, 3)])
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 2]


def test_any_text_gets_the_same_probabilities_alone_as_in_a_batch(kind):
    model = trained(kind, LONELY)
    together = model.predict(ODD_TEXTS)
    assert np.allclose(together.sum(axis=1), 1)
    assert np.allclose(together, np.concatenate([model.predict([text]) for text in ODD_TEXTS]), atol=1e-7)
    assert model.predict([]).shape == (0, 2)


def test_explains_with_the_words_that_gave_the_answer(kind):
    text = "😀 Seen  today,\r\nİn clinic -- stable weight. FEELS\n  lonely; then review bloods next month."
    strongest = trained(kind, LONELY).explain(text)[0]
    assert strongest.answer == "yes" and strongest.weight > 0
    assert "lonely" in text[strongest.start : strongest.end]
    assert "clinic" not in text[strongest.start : strongest.end]
    for odd in ODD_TEXTS:
        assert all(0 <= each.start < each.end <= len(odd) for each in trained(kind, LONELY).explain(odd))


def test_explains_each_of_several_answers(kind):
    text = f"{PHRASES['cough']} while sleep remains fair and {PHRASES['rash']}"
    evidence = trained(kind, SYMPTOMS).explain(text)
    for answer in ("cough", "rash"):
        strongest = next(each for each in evidence if each.answer == answer)
        assert set(text[strongest.start : strongest.end].split()) & set(PHRASES[answer].split())


def test_a_saved_model_applies_without_pickle_or_training_libraries(kind, tmp_path):
    model = trained(kind, SYMPTOMS)
    model.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "weights.npz"]
    loaded = MODULES[kind].load(tmp_path)
    assert loaded.target == SYMPTOMS
    assert (loaded.predict(ODD_TEXTS) == model.predict(ODD_TEXTS)).all()
    script = (
        "import importlib, pathlib, sys;"
        "engine = importlib.import_module(f'models_app.engines.{sys.argv[1]}.engine');"
        "model = engine.load(pathlib.Path(sys.argv[2]));"
        "model.predict(['fever']); model.explain('fever');"
        "print(sorted({'tensorflow', 'keras', 'sklearn', 'gensim', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, kind, tmp_path], text=True).strip() == "[]"


def test_training_is_repeatable_reports_progress_and_ignores_validation(kind):
    shares = []
    with_validation = training(LONELY, validation=notes(LONELY, 20, seed=2))
    again = MODULES[kind].fit(with_validation, QUICK[kind], lambda share, step: shares.append(share))
    unseen = texts(notes(LONELY, 10, seed=1))
    assert (again.predict(unseen) == trained(kind, LONELY).predict(unseen)).all()
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] == 1


def test_progress_can_cancel(kind):
    def cancel(share, step):
        if share > 0.1:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        MODULES[kind].fit(training(LONELY), {}, cancel)


def test_too_few_examples_says_how_many_are_needed(kind):
    examples = [Example("calm", ("no",), str(number)) for number in range(20)] + [
        Example("sad", ("yes",), "a")
    ]
    with pytest.raises(UserError, match=r"“yes” has 1\. Annotate at least 2 more of “yes”"):
        MODULES[kind].fit(Training(LONELY, examples), {}, silent)
    with pytest.raises(UserError, match="3 training items with it and 3 without"):
        MODULES[kind].fit(Training(SYMPTOMS, [Example("calm", (), "a")] * 9), {}, silent)


def test_an_answer_that_nobody_gave_is_warned_of_and_never_predicted(kind):
    wider = replace(training(LONELY), target=Target("lonely", ("yes", "maybe", "no")))
    probabilities = MODULES[kind].fit(wider, QUICK[kind], silent).predict(texts(notes(LONELY, 10, seed=1)))
    assert probabilities.argmax(axis=1).tolist() == [0, 2] * 5
    assert ["“maybe” has 0" in warning for warning in shortfalls(wider)] == [True]


@pytest.mark.parametrize("target", [LONELY, SYMPTOMS], ids=lambda target: target.id)
def test_items_without_words_are_refused(kind, target):
    blank = [replace(example, text=" - ") for example in notes(target, 20)]
    with pytest.raises(UserError, match="no words"):
        MODULES[kind].fit(Training(target, blank), {}, silent)


def test_text_that_tells_nothing_gives_each_answer_its_share(kind):
    examples = [Example("x", ("yes" if number < 5 else "no",), str(number)) for number in range(20)]
    model = MODULES[kind].fit(Training(LONELY, examples), QUICK[kind], silent)
    assert model.predict(["x"])[0] == pytest.approx([0.25, 0.75], abs=0.1)
    assert all(each.answer == "no" for each in model.explain("x"))
