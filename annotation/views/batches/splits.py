"""Reserving patients for a split by site, date or column."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.access.actor import Actor
from annotation.batches.queries import count_by_split
from annotation.batches.reservations import patients_meeting, start_reserving
from annotation.corpus.columns import column_names
from annotation.models import Split
from annotation.views.base import page, project_view
from annotation.views.batches.sampling_forms import ConditionFields


class SplitForm(ConditionFields):
    split = forms.ChoiceField(label="Reserve for", choices=Split.choices, initial=Split.TEST)
    judged_by = forms.ChoiceField(
        label="Patients with", choices=[("any", "Any note whose"), ("first", "A first note whose")]
    )


@project_view("researcher")
def splits(request: HttpRequest, by: Actor) -> HttpResponse:
    form = SplitForm(request.POST or None, initial={"column": "site"})
    form.by = by
    context: dict[str, Any] = {"form": form, "columns": column_names(by.project)}
    if form.is_valid() and (condition := form.condition()):
        first_note_only, split = form.cleaned_data["judged_by"] == "first", Split(form.cleaned_data["split"])
        # A split is permanent, so the user must first have seen how many patients this rule selects.
        context["counted"] = repr((condition, first_note_only, split.value))
        if "reserve" in request.POST and request.POST.get("counted") == context["counted"]:
            job = start_reserving(by=by, condition=condition, first_note_only=first_note_only, split=split)
            return redirect("job", by.project.pk, job.pk)
        found = count_by_split(patients_meeting(by, condition, first_note_only=first_note_only))
        context |= {"free": found.pop("", 0), "elsewhere": sum(found.values()) - found.get(split, 0)}
    counts = count_by_split(by.project.patients.all())
    context["totals"] = [
        (name, counts.get(split, 0)) for split, name in (*Split.choices, ("", "Not yet split"))
    ]
    return page(request, by, "batches/splits.html", context)
