"""Scripts and styles go out compressed, with no build step to do it beforehand."""

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware


class CompressStaticFiles(GZipMiddleware):
    """Pages are left alone: the length of a compressed page can give away the notes in it."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_static = request.path.startswith(settings.STATIC_URL) and request.path.endswith((".js", ".css"))
        if not is_static or response.status_code != 200:
            return response
        tag = response.get("ETag")
        response = super().process_response(request, response)
        # Django makes the ETag weak, but WhiteNoise answers "not modified" only to the original.
        if tag:
            response["ETag"] = tag
        return response
