"""How many labels drawing by doubt saves over drawing at random: `python -m benchmarks.drawing_by_doubt`."""

from dataclasses import replace

import numpy as np

from models_app.engines.protocol import silent
from models_app.evaluation.doubt import doubt
from models_app.evaluation.folds import Trainer
from models_app.evaluation.metrics import weighted_auc
from tests.corpora import T_STAGE, patient_split

SEEDS = range(10, 15)
# Labels in hand after each batch. The first batch is random on both sides.
SIZES = (50, 100, 150, 200, 300, 400, 500, 600, 800, 1000)


def simulate(seed: int) -> np.ndarray:
    """Test (AUC, accuracy) at each size: at random, then by doubt."""
    split = patient_split(seed)
    pool = len(split.training.examples)
    trainer = Trainer("tfidf", replace(split.training, examples=[*split.training.examples, *split.test]))
    found = np.empty((2, len(SIZES), 2))
    for by_doubt in (0, 1):
        # The pool is already shuffled, so its first rows are a random draw.
        labelled, waiting = [], list(range(pool))
        for step, size in enumerate(SIZES):
            labelled, waiting = labelled + waiting[: size - len(labelled)], waiting[size - len(labelled) :]
            everything = trainer.probabilities(labelled, range(pool + len(split.test)), {}, seed, silent)
            right = everything[pool:].argmax(axis=1) == split.truth.argmax(axis=1)
            found[by_doubt, step] = weighted_auc(split.truth, everything[pool:]), right.mean()
            if by_doubt:
                waiting.sort(key=(-doubt(everything, T_STAGE)).__getitem__)
    return found


def labels_for(goal: float, curve: np.ndarray) -> float | None:
    return float(np.interp(goal, np.maximum.accumulate(curve), SIZES)) if curve.max() >= goal else None


def main() -> None:
    at_random, by_doubt = np.mean([simulate(seed) for seed in SEEDS], axis=0)
    print("Default TF-IDF, T stage, mean of five splits")
    print("labels  AUC: random  doubt   accuracy: random  doubt")
    for size, random, doubted in zip(SIZES, at_random, by_doubt, strict=True):
        print(
            f"{size:6}       {random[0]:.4f}  {doubted[0]:.4f}            {random[1]:.4f}  {doubted[1]:.4f}"
        )
    for column, measure in enumerate(("AUC", "accuracy")):
        for size in (200, 400, 1000):
            goal = at_random[SIZES.index(size), column]
            needed = labels_for(goal, by_doubt[:, column])
            outcome = f"takes {needed:.0f} (saves {1 - needed / size:.0%})" if needed else "never reaches it"
            print(f"{size} random labels give {measure} {goal:.4f}; doubt {outcome}")


if __name__ == "__main__":
    main()
