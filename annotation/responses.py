"""Downloads, which pages and the API send alike."""

from django.http import HttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header


def attachment(content: bytes | str, content_type: str, name: str) -> HttpResponse:
    response = HttpResponse(content, content_type=content_type)
    safe_name = "".join(each if each.isalnum() or each in "._" else "-" for each in name)
    response["Content-Disposition"] = content_disposition_header(True, safe_name) or "attachment"
    add_never_cache_headers(response)
    return response
