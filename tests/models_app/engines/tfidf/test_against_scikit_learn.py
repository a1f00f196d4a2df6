from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from models_app.engines.protocol import Example, silent
from models_app.engines.tfidf import engine
from models_app.engines.tfidf.refitting import Refitter
from models_app.engines.tfidf.settings import PRESETS
from models_app.engines.words import Splitter
from models_app.evaluation.metrics import weighted_auc
from tests.corpora import patient_split
from tests.models_app.engines.tfidf.reference import Pipeline
from tests.real_data import needs_real_data
from tests.toy_notes import GRADE, LONELY, notes, texts, training


def test_searching_for_kept_ngrams_equals_vectorising_them_all():
    model = engine.fit(training(GRADE), {}, silent)
    pipeline = Pipeline(training(GRADE).examples, GRADE)
    pipeline.take_weights_of(model)
    unseen = [*texts(notes(GRADE, 20, seed=1)), "", "Tumour\ngrade: 3 3 3 (é😀) tumourgrade2"]
    assert sum(len(part.ngrams) for part in model.parts) < pipeline.features / 10
    assert np.allclose(model.predict(unseen), pipeline.predict(unseen), atol=1e-12)


def test_the_senders_preset_is_plain_tfidf_and_logistic_regression():
    examples, unseen = notes(LONELY, 80), texts(notes(LONELY, 20, seed=1))
    model = engine.fit(training(LONELY), PRESETS["senders-logistic"], silent)
    vectoriser = TfidfVectorizer(tokenizer=Splitter("senders").words, token_pattern=None, ngram_range=(1, 2))
    oracle = LogisticRegression(C=8, tol=1e-8)
    oracle.fit(
        vectoriser.fit_transform(texts(examples)), [example.answers == ("yes",) for example in examples]
    )
    expected = oracle.predict_proba(vectoriser.transform(unseen))[:, 1]
    assert np.allclose(model.predict(unseen)[:, 0], expected, atol=0.005)


@pytest.mark.parametrize("preset", PRESETS)
def test_shared_counts_give_the_model_that_never_saw_the_scored_text(preset):
    settings = PRESETS[preset] | {"features": 40}
    scored = [
        Example(f"{each.text} aardvark zebra zebra", each.answers, "") for each in notes(GRADE, 30, seed=1)
    ]
    refitter = Refitter(replace(training(GRADE), examples=[*scored, *notes(GRADE, 80)]))
    shared = refitter.probabilities(range(30, 110), range(30), settings, 0, silent)
    assert np.allclose(
        shared, engine.fit(training(GRADE), settings, silent).predict(texts(scored)), atol=1e-9
    )


@needs_real_data
def test_two_hundred_pathology_reports_teach_the_stage():
    split = patient_split(0, size=200)
    assert weighted_auc(split.truth, engine.fit(split.training, {}, silent).predict(split.texts)) > 0.9
