"""For load balancers and monitors. They need no sign-in, so they say only what is up."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse

from goldnote.serving import health


def _report(checks: dict[str, bool]) -> JsonResponse:
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


@login_not_required
def live(request: HttpRequest) -> JsonResponse:
    return _report({"web": True})


@login_not_required
def ready(request: HttpRequest) -> JsonResponse:
    return _report({"database": health.database_answers()})


@login_not_required
def everything(request: HttpRequest) -> JsonResponse:
    return _report(health.check_all())
