from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotation.access.actor import Actor
from annotation.jobs.status import statuses, visible_jobs
from annotation.views.base import page, page_of, project_view


@project_view("researcher")
def jobs(request: HttpRequest, by: Actor) -> HttpResponse:
    shown = page_of(request, visible_jobs(by).select_related("member"))
    rows = list(zip(shown, statuses(by, list(shown)), strict=True))
    return page(request, by, "jobs/list.html", {"shown": shown, "rows": rows})


@project_view()
def job(request: HttpRequest, by: Actor, job_id: int) -> HttpResponse:
    found = get_object_or_404(visible_jobs(by), pk=job_id)
    return page(request, by, "jobs/job.html", {"job": found, "status": statuses(by, [found])[0]})
