"""GOLDNOTE_REQUIRE_TWO_STEP: a password alone reaches nothing but the account's own pages."""

from collections.abc import Callable

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

_SET_UP_PATHS = (
    "/accounts/two-step/",
    "/accounts/reauthenticate/",
    "/accounts/logout/",
    "/accounts/session/",
)


def require_two_step(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        user = request.user
        if (
            settings.REQUIRE_TWO_STEP
            and user.is_authenticated
            # An account without a password signs in at the provider, whose rules apply.
            and user.has_usable_password()
            and not request.path.startswith(_SET_UP_PATHS)
            and not is_mfa_enabled(user)
        ):
            return redirect("mfa_activate_totp")
        return respond(request)

    return middleware
