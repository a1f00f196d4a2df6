"""A version's files, kept as one zip in Django's storage."""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation.text.lexicon import Lexicon
from annotation.text.scheme import Scheme
from models_app.access import require_usable
from models_app.datasets.training_data import target_in
from models_app.engines.protocol import Predictor, Training, predictor_class, silent
from models_app.models import ModelVersion
from models_app.recipe import COMBINATION
from models_app.trained_model import CombinedModel, TrainedModel, model_for


def store(predictor: Predictor, name: str) -> str:
    """Returns the name under which the storage took it."""
    packed = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
        predictor.save(Path(folder))
        for path in sorted(Path(folder).rglob("*")):
            archive.write(path, path.relative_to(folder))
    return default_storage.save(name, ContentFile(packed.getvalue()))


def load(version: ModelVersion, scheme: Scheme | None = None) -> TrainedModel:
    """Its markup follows the version's own scheme, unless another is given."""
    require_usable(version)
    recipe = version.recipe
    trained: TrainedModel
    if recipe.kind == COMBINATION:
        trained = CombinedModel([load(part) for part in version.parts.order_by("pk")], recipe.join)
    else:
        trained = model_for(recipe, _predictor(version), scheme or version.scheme_version.scheme)
    trained.thresholds = version.thresholds
    return trained


def _predictor(version: ModelVersion) -> Predictor:
    recipe = version.recipe
    if not recipe.engine.keeps_files:
        lexicon = version.lexicon_version.lexicon if version.lexicon_version else Lexicon()
        targets = (target_in(version.scheme_version.scheme, each) for each in recipe.targets)
        trainings = [Training(target, (), lexicon=lexicon, seed=recipe.seed) for target in targets]
        return predictor_class(recipe.engine).fit(trainings, recipe.settings, silent)
    with TemporaryDirectory() as folder, version.file.open("rb") as file, zipfile.ZipFile(file) as archive:
        archive.extractall(folder)
        return predictor_class(recipe.engine).load(Path(folder))
