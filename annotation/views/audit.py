from collections.abc import Callable
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from annotation.access import visibility
from annotation.access.actor import Actor
from annotation.access.audit_log import HEADER, AuditLog
from annotation.models import Note
from annotation.responses import csv_attachment
from annotation.views.base import project_view

_PAGE = 100


class AuditFilterForm(forms.Form):
    """It is sent by POST, because a patient's id must not appear in a URL."""

    who = forms.CharField(required=False)
    action = forms.CharField(required=False)
    about = forms.CharField(label="Note or patient id", required=False)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(required=False)

    def condition(self, notes: QuerySet[Note] | None) -> Q:
        lookups = {
            "who": "who__icontains",
            "action": "action__icontains",
            "since": "at__date__gte",
            "until": "at__date__lte",
        }
        given = self.cleaned_data
        condition = Q(**{lookup: given[name] for name, lookup in lookups.items() if given[name]})
        if given["about"] and notes is not None:
            named = notes.filter(Q(key=given["about"]) | Q(patient__key=given["about"]))
            condition &= Q(note_id__in=named.values("pk"))
        return condition


@project_view("researcher")
def audit(request: HttpRequest, by: Actor) -> HttpResponseBase:
    context = {"project": by.project, "me": by.member}
    log = AuditLog.of(by).taken_by(by) if "download" in request.POST else AuditLog.of(by)
    return audit_page(
        request, log, "audit/project.html", context, record=by.audit, notes=visibility.notes(by)
    )


def audit_page(
    request: HttpRequest,
    log: AuditLog,
    template: str,
    context: dict[str, Any],
    *,
    record: Callable[[str], None],
    notes: QuerySet[Note] | None = None,
) -> HttpResponseBase:
    form = AuditFilterForm(request.POST)
    lines = []
    if form.is_valid():
        log = log.narrowed(form.condition(notes))
        if "download" in request.POST:
            record("exported audit log")
            return csv_attachment(HEADER, (line.cells() for line in log.newest_first()), "audit-log.csv")
        lines = log.page(form.cleaned_data["before"], _PAGE + 1)
    older = lines[_PAGE - 1].id if len(lines) > _PAGE else None
    shown = {"form": form, "lines": lines[:_PAGE], "older": older, "is_blind": log.blind_user_id is not None}
    return render(request, template, context | shown)
