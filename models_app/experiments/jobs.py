from django.urls import reverse

from annotation.errors import UserError
from annotation.jobs.chunks import pause_if_others_wait, run_chunks
from annotation.jobs.registry import ChunkRunner, Result, Run, job_kind
from annotation.models import Split
from models_app.models import Curve, Trial, Tuning
from models_app.recipe import Recipe
from models_app.training.job_parameters import model_of


def _curve_of(run: Run) -> Curve:
    curve = Curve.objects.filter(project=run.by.project, pk=run.parameters["curve"]).first()
    if curve is None:
        raise UserError("This learning curve has been deleted.")
    return curve


def _chunk_runner(run: Run) -> ChunkRunner:
    from models_app.experiments.curves import Drawer

    return Drawer(_curve_of(run)).draw


@job_kind("curve", queue="models", isolated=True, chunk_runner=_chunk_runner)
def draw_curve(run: Run) -> Result:
    """Only the missing draws are made, so a second run resumes."""
    from models_app.experiments.curves import Drawer

    curve = _curve_of(run)
    if not curve.draws.exists():
        run.progress(0, "Reading the gold set")
    if chunks := Drawer(curve).plan():
        total = len(curve.lines) * len(curve.sizes) * curve.repeats
        run_chunks(run, chunks, sizes=[len(repeats) for _, _, repeats in chunks], total=total, unit="draws")
    return {
        "message": "The learning curve is drawn.",
        "url": reverse("curve", args=[run.by.project.pk, curve.pk]),
        "link_text": "See the curve",
    }


@job_kind("tune", queue="models", isolated=True)
def tune(run: Run) -> Result:
    from models_app.datasets.training_data import TrainingData
    from models_app.evaluation import tuning as search
    from models_app.evaluation.folds import Trainer

    tuning = Tuning.objects.filter(model=model_of(run), job_id=run.job_id).get()
    data = TrainingData(run.by.project, Recipe.from_json(tuning.body), tuning.gold_set)
    training, tuning.scored_on = data.held_out(Split.VALIDATION)
    tuning.save(update_fields=["scored_on"])

    def keep(trial: search.TrialResult) -> None:
        Trial.objects.update_or_create(tuning=tuning, number=trial.number, defaults={"body": trial.to_json()})
        if trial.number < tuning.most_trials:
            pause_if_others_wait(run)

    search.tune(
        Trainer(data.recipe.kind, training, training.validation),
        data.recipe.settings,
        search.Budget(trials=tuning.most_trials, minutes=tuning.most_minutes),
        run.progress,
        seed=training.seed,
        strategy=tuning.strategy,
        on_trial=keep,
        earlier=[search.TrialResult.from_json(trial.body) for trial in tuning.trials.order_by("number")],
    )
    return {
        "message": "Tuning has finished.",
        "url": reverse("tuning", args=[run.by.project.pk, tuning.pk]),
        "link_text": "See the trials",
    }
