from collections.abc import Callable

from django.urls import reverse
from django.utils import timezone

from annotation.jobs.registry import Result, Run, job_kind
from annotation.models import Note
from models_app.access import require_usable
from models_app.models import ModelVersion
from models_app.predictions.sharing import Work, share_out, shared_work
from models_app.training.job_parameters import version_of


@shared_work("apply")
def prepare(run: Run) -> Work:
    from models_app.predictions.chunks import Applier

    return Applier(version_of(run)).apply


@job_kind("apply", queue="models", isolated=True)
def apply(run: Run) -> Result:
    """Only notes without a prediction are read, so a second run resumes, or takes in new notes."""
    from models_app.engines.protocol import part_of
    from models_app.predictions.chunks import Applier, chunks_left

    version = version_of(run)
    applier = Applier(version)
    notes = Note.objects.filter(project=run.by.project)

    def reporter(left: int) -> Callable[[float], None]:
        total = max(notes.count(), left)

        def report(share: float) -> None:
            done = total - round(left * (1 - share))
            run.progress(0.95 * done / total, f"About {done:,} of {total:,} notes")

        return report

    # Notes may be imported meanwhile, or the window changed.
    row, is_applied = ModelVersion.objects.filter(pk=version.pk), False
    while not is_applied:
        changes = require_usable(row.first()).input_changes
        while chunks := chunks_left(version):
            report = reporter(sum(chunk[2] for chunk in chunks))
            share_out(run, chunks, applier.apply, ("models", "data"), report)
        applier.roll_up_patients(part_of(run.progress, 0.95, 1))
        is_applied = bool(row.filter(input_changes=changes).update(applied_at=timezone.now()))
    count = version.predictions.count()
    run.by.audit("applied model", version=version.pk, notes=count)
    return {
        "message": f"{version} has a prediction for all {count:,} notes.",
        "url": reverse("predictions", args=[run.by.project.pk, version.pk]),
        "link_text": "See the predictions",
    }
