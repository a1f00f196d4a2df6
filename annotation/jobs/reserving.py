from django.urls import reverse

from annotation.actions.handing_out import in_chunks
from annotation.actions.reserving import patients_meeting, reserve
from annotation.jobs.registry import Result, Run, job_kind
from annotation.sampling.recipe import Condition


@job_kind("reserve")
def reserve_patients(run: Run) -> Result:
    run.progress(0, "Finding the patients")
    condition = Condition.from_json(run.parameters["condition"])
    patients = patients_meeting(run.by, condition, first_note_only=run.parameters["first_note_only"])
    ids, reserved = list(patients.filter(split="").values_list("pk", flat=True)), 0
    for some in in_chunks(ids):
        reserved += reserve(by=run.by, patient_ids=some, split=run.parameters["split"])
        run.progress(reserved / len(ids), f"Reserved {reserved:,} of {len(ids):,} patients")
    return {
        "message": f"Patients reserved: {reserved:,}.",
        "url": reverse("splits", args=[run.by.project.pk]),
    }
