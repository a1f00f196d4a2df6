"""A version's files, kept as one zip in Django's storage."""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from models_app.access import require_usable
from models_app.engines.protocol import Predictor, engine_for
from models_app.models import ModelVersion
from models_app.recipe import COMBINATION
from models_app.training.readers import CombinedReader, Reader, reader_for


def store(predictor: Predictor, name: str) -> str:
    """Returns the name under which the storage took it."""
    packed = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
        predictor.save(Path(folder))
        for path in sorted(Path(folder).rglob("*")):
            archive.write(path, path.relative_to(folder))
    return default_storage.save(name, ContentFile(packed.getvalue()))


def load(version: ModelVersion) -> Reader:
    require_usable(version)
    recipe = version.recipe
    reader: Reader
    if recipe.kind == COMBINATION:
        reader = CombinedReader([load(part) for part in version.parts.order_by("pk")], recipe.join)
    else:
        with (
            TemporaryDirectory() as folder,
            version.file.open("rb") as file,
            zipfile.ZipFile(file) as archive,
        ):
            archive.extractall(folder)
            reader = reader_for(recipe, engine_for(recipe.kind).load(Path(folder)))
    reader.thresholds = version.thresholds
    return reader
