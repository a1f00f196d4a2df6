"""For load balancers and monitors. They need no sign-in, so they say only what is up."""

from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse


@login_not_required
def health(request: HttpRequest, checks: Callable[[], dict[str, bool]]) -> JsonResponse:
    results = checks()
    return JsonResponse(results, status=200 if all(results.values()) else 503)
