from collections import Counter

from django.urls import reverse

from annotation.gold.actions import freeze_gold_set
from annotation.gold.selection import LEFT_OUT, Exclusions
from annotation.gold.splits import SPLITS
from annotation.jobs.registry import Result, Run, job_kind
from annotation.models import Job


@job_kind("freeze")
def freeze(run: Run) -> Result:
    name, project = " ".join(run.parameters["name"].split()), run.by.project
    # A job that crashed after saving finds its own gold set when it runs again.
    asked_at = Job.objects.get(pk=run.job_id).created_at
    gold_set = project.gold_sets.filter(name=name, created_at__gte=asked_at).first() or freeze_gold_set(
        by=run.by,
        name=name,
        split=run.parameters["split"],
        exclusions=Exclusions.from_json(run.parameters.get("exclusions", {})),
        progress=run.progress,
    )
    sizes = Counter(gold_set.items.values_list("split", flat=True))
    by_split = ", ".join(f"{sizes[split]:,} {split}" for split in SPLITS)
    items = f"{sizes.total():,} item{'s' * (sizes.total() != 1)}"
    return {
        "message": f"Froze “{gold_set.name}”: {items} ({by_split}).",
        "url": reverse("gold_set", args=[project.pk, gold_set.pk]),
        "gold_set": gold_set.pk,
        "content_hash": gold_set.content_hash,
        "left_out": {
            LEFT_OUT[reason]: count for reason, count in gold_set.record.get("left_out", {}).items()
        },
    }
