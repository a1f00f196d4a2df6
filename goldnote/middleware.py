from collections.abc import Callable

from django.http import HttpRequest, HttpResponse


def never_store(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Any page can hold patient text, so no browser or proxy may keep one. Static files never get here."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        response["Cache-Control"] = "no-store"
        return response

    return middleware


def anonymous_health(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A browser's session is in the database, and the health pages must answer without that."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith("/health/"):
            request.COOKIES = {}
        return respond(request)

    return middleware
