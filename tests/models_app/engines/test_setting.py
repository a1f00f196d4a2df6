import json

import pytest

from annotation.errors import UserError
from models_app.engines.cnn import settings as cnn
from models_app.engines.tfidf import settings as tfidf


def test_settings_are_read_as_people_type_them():
    typed = {
        "kernel_sizes": "(3, 4 5)",
        "dropout": " 0.25",
        "filters": "100.0",
        "optimiser": "RMSprop",
        "l1": "",
    }
    checked = cnn.check(typed)
    assert [checked[name] for name in typed] == [[3, 4, 5], 0.25, 100, "rmsprop", 0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"dropout": 1.5}, "Dropout must be a number from 0 to 0.9"),
        ({"dropout": "nan"}, "Dropout must be a number"),
        ({"filters": 2.5}, "Filters must be a whole number from 1 to 1024"),
        ({"filters": True}, "Filters must be a whole number"),
        ({"kernel_sizes": []}, "such as 3, 4, 5"),
        ({"kernel_sizes": "3, x"}, "Kernel sizes must be a whole number"),
        ({"optimiser": "best"}, "one of: adam"),
        ({"filter": 3}, "Did you mean filters"),
        ({"vocabulary_size": 200_000, "embedding_size": 1024}, "the limit is 100,000,000"),
    ],
)
def test_a_bad_setting_is_named_with_what_it_may_be(given, message):
    with pytest.raises(UserError, match=message):
        cnn.check(given)


def test_a_linear_model_must_read_something():
    with pytest.raises(UserError, match="nothing to read"):
        tfidf.check({"word_ngrams": 0, "character_ngrams": 0, "joined_ngrams": 0})


@pytest.mark.parametrize("module", [cnn, tfidf])
def test_presets_survive_storage_as_json(module):
    for preset in module.PRESETS.values():
        assert module.check(json.loads(json.dumps(preset))) == preset


def test_only_word2vec_on_the_project_reads_unlabelled_notes():
    assert [name for name, preset in cnn.PRESETS.items() if cnn.reads_unlabelled(preset)] == ["coquet"]
    assert not cnn.reads_unlabelled(cnn.PRESETS["coquet"] | {"word2vec": "none"})
