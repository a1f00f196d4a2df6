from django.urls import reverse

from annotation.errors import UserError
from annotation.jobs.registry import Result, Run, job_kind
from models_app.engines.registry import engine_for
from models_app.models import Curve
from models_app.predictions.sharing import Work, share_out, shared_work


def _curve_of(run: Run) -> Curve:
    curve = Curve.objects.filter(project=run.by.project, pk=run.parameters["curve"]).first()
    if curve is None:
        raise UserError("This learning curve has been deleted.")
    return curve


@shared_work("curve")
def prepare(run: Run) -> Work:
    from models_app.experiments.curves import Drawer

    return Drawer(_curve_of(run)).draw


@job_kind("curve", queue="models", isolated=True)
def draw_curve(run: Run) -> Result:
    """Only the missing draws are made, so a second run resumes."""
    from models_app.experiments.curves import Drawer

    curve = _curve_of(run)
    run.progress(0, "Reading the gold set")
    drawer = Drawer(curve)
    pieces = drawer.plan()
    total, left = len(curve.lines) * len(curve.sizes) * curve.repeats, sum(len(piece[2]) for piece in pieces)

    def report(share: float) -> None:
        done = total - round(left * (1 - share))
        run.progress(done / total, f"About {done:,} of {total:,} draws")

    # A neural draw takes minutes, which is too long for an import to wait.
    is_slow = curve.trials or any(engine_for(recipe["kind"]).is_slow for _, recipe in curve.lines)
    share_out(run, pieces, drawer.draw, ("models",) if is_slow else ("models", "data"), report)
    return {
        "message": "The learning curve is drawn.",
        "url": reverse("curve", args=[run.by.project.pk, curve.pk]),
        "link_text": "See the curve",
    }
