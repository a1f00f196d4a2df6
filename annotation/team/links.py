from django.conf import settings
from django.http import HttpRequest


def public_link(request: HttpRequest, path: str) -> str:
    """A link for someone else. It uses the public address, since its maker's may be local or a tunnel."""
    return request.build_absolute_uri(settings.PUBLIC_URL + path)
