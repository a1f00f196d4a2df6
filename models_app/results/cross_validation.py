"""Cross-validation by patient, for gold sets too small to spare a validation split."""

import numpy as np

from annotation.models import GoldSet, Project, Split
from models_app.engines.protocol import Progress, part_of
from models_app.evaluation.folds import patient_folds
from models_app.models import ModelVersion
from models_app.recipe import COMBINATION
from models_app.results import scoring
from models_app.training.readers import CombinedReader, Reader
from models_app.training.staleness import basis_of
from models_app.training.training_data import Gold, scorable
from models_app.training.versions import Course

FOLDS = 5


def cross_validate(
    project: Project, version: ModelVersion, gold_set: GoldSet, progress: Progress
) -> scoring.Marks:
    """Refit the version's recipe on each fold of the training and validation patients."""
    recipe = version.recipe
    courses = []
    for part in version.parts.order_by("pk") if recipe.kind == COMBINATION else [version]:
        courses.append(Course(project, part.recipe, gold_set))
        if part.lexicon_version:
            courses[-1].lexicon = part.lexicon_version.lexicon
    cases = Gold(gold_set, courses[0].target).cases(Split.TRAIN, Split.VALIDATION)
    cases = scorable(recipe, cases)
    folds = patient_folds([case.example for case in cases], FOLDS, recipe.seed)
    probabilities = np.zeros((len(cases), len(courses[0].target.answers)))
    for number, rows in enumerate(folds):
        held_out, inside = [cases[row] for row in rows], set(rows)
        rest = [case for row, case in enumerate(cases) if row not in inside]
        told = part_of(progress, number / len(folds), (number + 1) / len(folds), f"Fold {number + 1}")
        fitted = [course.fit(course.training(rest, held_out), told) for course in courses]
        reader: Reader = CombinedReader(fitted, recipe.join) if recipe.kind == COMBINATION else fitted[0]
        probabilities[rows] = scoring.predict_cases(reader, held_out, part_of(told, 1, 1))
    marks = scoring.mark(reader, cases, probabilities)
    marks.basis = basis_of(gold_set, recipe.target)
    marks.remarks.append(
        f"The recipe was fitted {len(folds)} times, each time without one fold of the training and "
        "validation patients, and scored on that fold at the usual threshold."
    )
    return marks
