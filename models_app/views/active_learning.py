"""The pages that use the models to choose what to annotate next, and what to check again."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.access.actor import Actor
from annotation.batches.actions import MAX_ITEMS, MAX_NAME
from annotation.database.transactions import write
from annotation.formats.files.sources import Source
from annotation.gold.queries import last_split
from annotation.models import Batch, Purpose, Split
from annotation.views.base import errors_on, page, project_view
from annotation.views.batches.staffing import StaffingForm
from models_app import access
from models_app.active_learning import actions as next_batch
from models_app.active_learning.schedule import MOST_ITEMS, resolved_since_freezing, set_schedule
from models_app.models import Evaluation, FreezeSchedule
from models_app.predictions.actions import set_window
from models_app.predictions.patients import import_patients
from models_app.views.model_forms import models_field
from models_app.views.predictions import WindowForm

MOST_TABLE_BYTES = 30_000_000


class ScheduleForm(forms.Form):
    every = forms.IntegerField(
        label="Resolved items between gold sets", min_value=1, max_value=MOST_ITEMS, required=False
    )
    split = forms.CharField(label="Training / validation / test", max_length=30)


class DoubtForm(StaffingForm):
    name = forms.CharField(
        max_length=MAX_NAME, required=False, help_text="Left empty, the batch is numbered."
    )
    measure = forms.ChoiceField(
        label="Take the notes",
        choices=[
            ("doubt", "That the models are least sure of"),
            ("disagreement", "On which they disagree most"),
        ],
        initial="doubt",
        widget=forms.RadioSelect,
    )
    size = forms.IntegerField(label="Items", min_value=1, max_value=MAX_ITEMS, initial=50)

    def __init__(self, by: Actor, data: Any) -> None:
        super().__init__(by, data)
        self.fields["models"] = models_field("Models", access.models(by).exclude(live=None))
        self.order_fields(["name", "models", "measure", "size"])


class PatientTableForm(forms.Form):
    table = forms.FileField(help_text="CSV or Excel, up to 30 MB.")
    date_order = forms.ChoiceField(
        label="In a date such as 03/04/2024",
        choices=[
            ("", "Tell from the file"),
            ("dmy", "The day comes first"),
            ("mdy", "The month comes first"),
        ],
        required=False,
    )
    reserve_for = forms.ChoiceField(
        label="Labelled patients who have no split yet",
        choices=[
            ("", "Leave them without one"),
            (Split.VALIDATION, "Reserve for validation"),
            (Split.TEST, "Reserve for test"),
        ],
        help_text="Only validation and test patients are scored. A split, once set, never moves.",
        required=False,
    )

    def clean_table(self) -> Source:
        upload = self.cleaned_data["table"]
        if upload.size > MOST_TABLE_BYTES:
            raise forms.ValidationError("The file is over 30 MB, which is the limit.")
        return Source.of_bytes(upload.name, upload.read())


@project_view("researcher")
def loop(request: HttpRequest, by: Actor) -> HttpResponse:
    schedule = FreezeSchedule.objects.filter(project=by.project).first()
    initial = {"every": schedule.every, "split": schedule.split} if schedule else {"split": last_split(by)}
    form = ScheduleForm(request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            set_schedule(by=by, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("model_loop", by.project.pk)
    live = [model.live for model in access.models(by) if model.live]
    folds = access.evaluations(by).filter(version__in=live, on=Evaluation.On.FOLDS).defer("scores")
    newest = {evaluation.version_id: evaluation for evaluation in reversed(folds)}
    batches = by.project.batches.filter(closed_at=None, purpose__in=(Purpose.BLIND, Purpose.ASSISTED))
    context = {
        "form": form,
        "schedule": schedule,
        "resolved": resolved_since_freezing(by, schedule) if schedule else 0,
        "live": [(version, newest.get(version.pk)) for version in live],
        "batches": batches.exclude(use=Batch.Use.TEST).order_by("pk"),
        "gold_set": access.newest_gold_set(by),
    }
    return page(request, by, "active_learning/next_batch.html", context)


@project_view("researcher")
def doubt_batch(request: HttpRequest, by: Actor) -> HttpResponse:
    form = DoubtForm(by, request.POST or None)
    if form.is_valid():
        chosen = form.cleaned_data
        with errors_on(form):
            job = next_batch.start_doubt_batch(
                by=by,
                models=list(chosen["models"]),
                staffing=form.staffing(),
                **{name: chosen[name] for name in ("name", "measure", "size")},
            )
            return redirect("job", by.project.pk, job.pk)
    has_live = access.models(by).exclude(live=None).exists()
    return page(request, by, "active_learning/doubt_batch.html", {"form": form, "has_live": has_live})


@project_view("researcher")
def suggestions(request: HttpRequest, by: Actor, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(by.project.batches, pk=batch_id)
    if "off" in request.POST:
        next_batch.stop_suggesting(by=by, batch=batch)
        messages.success(request, "Suggestions are off. Items that were handed out with them stay marked.")
        return redirect("batch_suggestions", by.project.pk, batch.pk)
    able = [model.pk for model in access.models(by) if model.live and next_batch.can_suggest(by, model)]
    form = forms.Form(request.POST or None)
    form.fields["models"] = models_field("Suggest with", access.models(by).filter(pk__in=able))
    if form.is_valid():
        with errors_on(form):
            job = next_batch.start_suggesting(by=by, batch=batch, models=list(form.cleaned_data["models"]))
            return redirect("job", by.project.pk, job.pk)
    return page(request, by, "active_learning/suggestions.html", {"form": form, "batch": batch, "able": able})


@project_view("researcher")
def patient_table(request: HttpRequest, by: Actor) -> HttpResponse:
    sets_window = "window" in request.POST
    windows = WindowForm(request.POST if sets_window else None)
    models = access.models(by)
    windows.fields["models"] = models_field("For these models", models, initial=list(models))
    if windows.is_valid():
        days = windows.cleaned_data
        with errors_on(windows), write():
            for model in days.pop("models"):
                set_window(by=by, model=model, **days)
            messages.success(
                request, "The window is set. Patient scores change when a version is scored again."
            )
            return redirect("patient_table", by.project.pk)
    is_upload = request.method == "POST" and not sets_window
    form = PatientTableForm(request.POST, request.FILES) if is_upload else PatientTableForm()
    report = None
    if form.is_valid():
        chosen = form.cleaned_data
        with errors_on(form):
            report = import_patients(
                by=by,
                source=chosen["table"],
                date_order=chosen["date_order"] or None,
                reserve_for=chosen["reserve_for"],
            )
    counts = by.project.patients.aggregate(
        all=Count("pk"), dated=Count("index_date"), labelled=Count("pk", filter=~Q(answers={}))
    )
    context = {"form": form, "report": report, "counts": counts, "windows": windows, "models": models}
    return page(request, by, "predictions/patient_table.html", context)
