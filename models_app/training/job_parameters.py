"""The rows that a job's parameters name. Any may have been deleted while the job waited."""

from annotation.errors import UserError
from annotation.jobs.registry import Run
from annotation.models import GoldSet
from models_app.access import require_usable
from models_app.models import Model, ModelVersion


def model_of(run: Run) -> Model:
    model = Model.objects.filter(project=run.by.project, pk=run.parameters["model"]).first()
    if model is None:
        raise UserError("This model has been deleted.")
    return model


def version_of(run: Run) -> ModelVersion:
    versions = ModelVersion.objects.filter(model__project=run.by.project, pk=run.parameters["version"])
    return require_usable(versions.first())


def gold_set_of(run: Run) -> GoldSet:
    return GoldSet.objects.get(project=run.by.project, pk=run.parameters["gold_set"])
