"""What can be set on a TF-IDF model, and the papers' recipes. Light enough for the web process."""

from collections.abc import Mapping
from typing import Any

from annotation.errors import UserError
from models_app.engines.declaration import Engine
from models_app.engines.setting import PREPROCESSING, Setting, completed
from models_app.engines.tfidf.search import search_space

SETTINGS = (
    PREPROCESSING,
    Setting("word_ngrams", "Longest word n-gram", "integer", 3, "0 leaves words out.", 0, 4, group="Text"),
    Setting(
        "character_ngrams",
        "Longest character n-gram",
        "integer",
        5,
        "Parts of words survive misspelling and scanning errors. 0 leaves them out.",
        0,
        8,
        group="Text",
    ),
    Setting(
        "joined_ngrams",
        "Longest n-gram across spaces",
        "integer",
        4,
        "Letters and digits in their own case, with spaces and punctuation removed. 0 leaves them out.",
        0,
        8,
        group="Text",
    ),
    Setting(
        "fewest_items",
        "Fewest items with an n-gram",
        "integer",
        2,
        "Rarer n-grams are ignored.",
        1,
        1000,
        group="Features",
    ),
    Setting(
        "weighting",
        "Weighting",
        "choice",
        "class-ratio",
        choices=(
            ("class-ratio", "Presence, times how unevenly the answers use the n-gram"),
            ("tfidf", "Count, times inverse document frequency"),
        ),
        group="Features",
    ),
    Setting(
        "features",
        "Features",
        "integer",
        1500,
        "N-grams of each kind offered to the classifier: the most telling under the first weighting, "
        "the most frequent under the second.",
        10,
        100_000,
        group="Features",
    ),
    Setting(
        "penalty",
        "Penalty",
        "choice",
        "l1",
        choices=(("l1", "L1 (LASSO): keep few n-grams"), ("l2", "L2: keep all, with small weights")),
        group="Classifier",
    ),
    Setting(
        "c",
        "C",
        "number",
        12.0,
        "Higher fits the training items more closely.",
        0.001,
        10_000,
        group="Classifier",
    ),
    Setting(
        "contrasts",
        "Contrasts",
        "choice",
        "pairs",
        "Matters only for a question of four or five answers.",
        choices=(
            ("pairs", "Each answer, and each pair of answers, against the rest"),
            ("single", "Each answer against the rest"),
        ),
        group="Classifier",
    ),
)

_SENDERS = {
    "preprocessing": "senders",
    "word_ngrams": 2,
    "character_ngrams": 0,
    "joined_ngrams": 0,
    "fewest_items": 1,
    "weighting": "tfidf",
    "features": 2000,
    "c": 8,
    "contrasts": "single",
}


def check(settings: Mapping[str, Any]) -> dict[str, Any]:
    full = completed(SETTINGS, settings)
    if not (full["word_ngrams"] or full["character_ngrams"] or full["joined_ngrams"]):
        raise UserError(
            "The model would have nothing to read. Set at least one of the longest n-grams above 0."
        )
    return full


PRESETS = {
    "default": check({}),
    "senders-logistic": check(_SENDERS | {"penalty": "l2"}),
    "senders-lasso": check(_SENDERS | {"penalty": "l1"}),
}

ENGINE = Engine(
    name="tfidf",
    title="TF-IDF",
    description="learns from gold in seconds, and is the best first choice",
    predictor="models_app.engines.tfidf.engine:TfidfPredictor",
    settings=SETTINGS,
    check=check,
    presets=PRESETS,
    preset_titles={
        "senders-logistic": "Senders 2020, logistic regression",
        "senders-lasso": "Senders 2020, LASSO",
    },
    learns=True,
    search_space=search_space,
    refitter="models_app.engines.tfidf.refitting:Refitter",
)
