"""The settings that tuning tries for a TF-IDF model."""

from typing import Any

from models_app.engines.declaration import Proposal


def search_space(trial: Any, base: Proposal) -> Proposal:
    papers = base["weighting"] == "tfidf"
    proposed = {
        "c": round(trial.suggest_float("c", 1, 32 if papers else 200, log=True), 2),
        "features": trial.suggest_int("features", 100, 2000 if papers else 5000, log=True),
    }
    if not papers:
        proposed["penalty"] = trial.suggest_categorical("penalty", ["l1", "l2"])
    for name, low, high in (("word_ngrams", 1, 3), ("character_ngrams", 4, 6), ("joined_ngrams", 3, 5)):
        if base[name]:
            proposed[name] = trial.suggest_int(name, low, high)
    return proposed
