"""Signing out a session that nobody is using."""

import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth import logout, user_logged_in
from django.contrib.auth.decorators import login_not_required
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, JsonResponse

_ACTIVE_AT = "active_at"
# Activity is recorded only this often, so that most requests need no write.
_PRECISION_SECONDS = 30


@receiver(user_logged_in)
def _start_clock(request: HttpRequest, **_: Any) -> None:
    request.session[_ACTIVE_AT] = time.time()


def idle_time_out(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A page's own polling says `X-Background: 1`, and does not count as use."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if active_at := request.session.get(_ACTIVE_AT):
            idle = time.time() - active_at
            if idle > settings.IDLE_MINUTES * 60:
                logout(request)
            elif idle > _PRECISION_SECONDS and "X-Background" not in request.headers:
                request.session[_ACTIVE_AT] = time.time()
        return respond(request)

    return middleware


@login_not_required
def session_state(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"user": request.user.pk})
