"""Downloads, which pages and the API send alike."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header

from annotation.formats.files.spreadsheets import csv_lines


def attachment(content: bytes | str, content_type: str, name: str) -> HttpResponse:
    response = HttpResponse(content, content_type=content_type)
    safe_name = "".join(each if each.isalnum() or each in "._" else "-" for each in name)
    response["Content-Disposition"] = content_disposition_header(True, safe_name) or "attachment"
    add_never_cache_headers(response)
    return response


def csv_attachment(header: Sequence[str], rows: Iterable[Sequence[Any]], name: str) -> StreamingHttpResponse:
    disposition = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(csv_lines(header, rows), "text/csv; charset=utf-8", headers=disposition)
