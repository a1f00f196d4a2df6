"""The settings that tuning tries for a neural model."""

from collections.abc import Generator, Sequence
from typing import Any

from models_app.engines.declaration import Proposal, Search

Stage = Generator[tuple[str, Proposal], float | None, Proposal]


def search_space(trial: Any, base: Proposal) -> Proposal:
    """The fourteen settings that Senders et al. tuned."""
    pick = trial.suggest_categorical
    proposed = {
        "embedding_size": pick("embedding_size", [32, 64, 128, 300]),
        "vocabulary_size": pick("vocabulary_size", [1000, 5000, 20_000]),
        "dropout": trial.suggest_int("dropout", 0, 5) / 10,
        "l1": pick("l1", [0.0, 1e-6, 1e-5, 1e-4]),
        "l2": pick("l2", [0.0, 1e-5, 1e-4, 1e-3]),
        "optimiser": pick("optimiser", ["adam", "nadam", "rmsprop"]),
        "learning_rate": round(trial.suggest_float("learning_rate", 5e-4, 2e-2, log=True), 4),
        "dense_layers": trial.suggest_int("dense_layers", 0, 2),
    }
    # A model that reads whole notes goes on doing so.
    if base["length"]:
        proposed["length"] = pick("length", [250, 500, 1000, 2000])
    if proposed["dense_layers"]:
        proposed["dense_nodes"] = pick("dense_nodes", [32, 64, 128])
    if base["convolutional_layers"]:
        proposed["convolutional_layers"] = trial.suggest_int("convolutional_layers", 1, 2)
        proposed["kernel_sizes"] = [
            int(size) for size in pick("kernel_sizes", ["3", "5", "1 3", "2 3", "3 4 5"]).split()
        ]
        proposed["filters"] = pick("filters", [32, 64, 128])
        if proposed["convolutional_layers"] > 1:
            proposed["pool_size"] = trial.suggest_int("pool_size", 1, 4)
    return proposed


def staged_search(base: Proposal) -> Search:
    """Zhang and Wallace (2017): one filter size, sizes near the best, feature maps, then dropout."""
    scores = {str(base): (yield "Starting settings", base)}

    def stage(name: str, start: Proposal, setting: str, values: Sequence[Any]) -> Stage:
        proposals = [start | {setting: value} for value in values]
        for proposed in proposals:
            if str(proposed) not in scores:
                scores[str(proposed)] = yield name, proposed
        return max(proposals, key=lambda proposed: scores[str(proposed)] or 0)

    best = base | {"convolutional_layers": 1, "filters": 100, "dropout": 0.5}
    best = yield from stage("One filter size", best, "kernel_sizes", [[size] for size in range(1, 11)])
    size = best["kernel_sizes"][0]
    near = [[first, first + 1, first + 2] for first in range(max(size - 2, 1), size + 1)]
    best = yield from stage(
        "Sizes near the best", best, "kernel_sizes", [[size], *near, [size] * 3, [3, 4, 5]]
    )
    best = yield from stage("Feature maps", best, "filters", [100, 200, 400, 600])
    yield from stage("Dropout", best, "dropout", [0.5, 0.3, 0.1, 0.0])
