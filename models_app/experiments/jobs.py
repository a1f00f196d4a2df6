from django.urls import reverse

from annotation.errors import UserError
from annotation.jobs.chunks import run_chunks
from annotation.jobs.registry import ChunkRunner, Result, Run, job_kind
from models_app.models import Curve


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
