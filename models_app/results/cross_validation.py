"""Cross-validation by patient, for gold sets too small to spare a validation split."""

from annotation.models import GoldSet, Project, Split
from models_app.datasets.training_data import Gold, TrainingData, scorable
from models_app.engines.protocol import Output, Progress, part_of
from models_app.evaluation.folds import patient_folds
from models_app.models import ModelVersion
from models_app.recipe import COMBINATION
from models_app.results import scoring
from models_app.trained_model import CombinedModel
from models_app.versions.staleness import basis_of

FOLDS = 5


def cross_validate(
    project: Project, version: ModelVersion, gold_set: GoldSet, progress: Progress
) -> scoring.Scores:
    """Refit the version's recipe on each fold of the training and validation patients."""
    recipe = version.recipe
    parts = []
    for part in version.parts.order_by("pk") if recipe.kind == COMBINATION else [version]:
        parts.append(TrainingData(project, part.recipe, gold_set))
        if part.lexicon_version:
            parts[-1].lexicon = part.lexicon_version.lexicon
    cases = Gold(gold_set, parts[0].target).cases(Split.TRAIN, Split.VALIDATION)
    cases = scorable(recipe, cases)
    folds = patient_folds([case.example for case in cases], FOLDS, recipe.seed)
    outputs: dict[int, Output] = {}
    for number, rows in enumerate(folds):
        held_out, inside = [cases[row] for row in rows], set(rows)
        rest = [case for row, case in enumerate(cases) if row not in inside]
        told = part_of(progress, number / len(folds), (number + 1) / len(folds), f"Fold {number + 1}")
        fitted = [data.fit([data.training(rest, held_out)], told) for data in parts]
        trained = CombinedModel(fitted, recipe.join) if recipe.kind == COMBINATION else fitted[0]
        outputs.update(zip(rows, scoring.predict_cases(trained, held_out, part_of(told, 1, 1)), strict=True))
    scores = scoring.score_cases(trained, cases, [outputs[row] for row in range(len(cases))])
    scores.basis = basis_of(gold_set, recipe.target)
    scores.remarks.append(
        f"The recipe was fitted {len(folds)} times, each time without one fold of the training and "
        "validation patients, and scored on that fold at the usual threshold."
    )
    return scores
