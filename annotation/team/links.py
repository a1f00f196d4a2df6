from django.conf import settings
from django.http import HttpRequest


def public_link(request: HttpRequest, path: str) -> str:
    """A link to hand to someone else. Its maker may have reached the server by a tunnel or on loopback."""
    return request.build_absolute_uri(settings.PUBLIC_URL + path)
