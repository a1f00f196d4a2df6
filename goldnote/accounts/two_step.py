"""GOLDNOTE_REQUIRE_TWO_STEP: a password alone reaches nothing but the account's own pages."""

from collections.abc import Callable

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

_SET_UP_PATHS = tuple(f"/accounts/{page}/" for page in ("two-step", "reauthenticate", "logout", "session"))


def owes_two_step(user: User | AnonymousUser) -> bool:
    """An account without a password signs in at the provider, whose rules apply."""
    is_required = settings.REQUIRE_TWO_STEP and user.is_authenticated and user.has_usable_password()
    return is_required and not is_mfa_enabled(user)


def require_two_step(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if owes_two_step(request.user) and not request.path.startswith(_SET_UP_PATHS):
            return redirect("mfa_activate_totp")
        return respond(request)

    return middleware
