"""Error pages. None repeats anything from the request or the exception, and none needs the database."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from annotation.jobs.failures import is_disk_full, reason_for


def _problem(request: HttpRequest, status: int, heading: str, advice: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": f"{heading}. {advice}"}, status=status)
    return HttpResponse(
        render_to_string("problem.html", {"heading": heading, "advice": advice}), status=status
    )


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    advice = "It was too large or malformed, or named an address that this server does not answer to."
    return _problem(request, 400, "The request could not be read", advice)


def forbidden(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return _problem(request, 403, "Not allowed", "Your account lacks the right to do this.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "You have signed in or out since it was opened. Go back, copy what you typed, and reload it."
    return _problem(request, 403, "That page was out of date", advice)


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    advice = (
        "There is nothing here that your account can reach. If this was a note, it has been erased or is no "
        "longer yours. If this was a one-time link, it is used up."
    )
    return _problem(request, 404, "Not found", advice)


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception() or Exception()
    return _problem(request, 507 if is_disk_full(error) else 500, "That could not be done", reason_for(error))
