"""The application that each of the web server's processes loads."""

import gc
import re
import tempfile
from collections.abc import Iterable
from functools import partial
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from annotation.formats import limits
from annotation.jobs.processes import exit_with
from goldnote.logs import capture_everything

# The largest upload, and room for the rest of its form.
_MOST_BYTES = limits.UPLOAD_BYTES + 2**20
_BLOCK_BYTES = 2**19
# Some proxies add the client's port, as in 192.0.2.1:50123 or [2001:db8::1]:50123.
_WITH_PORT = re.compile(r"([\d.]+):\d+|\[(.+)\](?::\d+)?")


def load_application(server_pid: int, scratch_folder: str) -> WSGIApplication:
    exit_with(server_pid)
    tempfile.tempdir = scratch_folder
    django = get_wsgi_application()
    capture_everything()
    # This loads every view, which would otherwise slow somebody's first request.
    reverse("home")
    # What is loaded by now lives as long as the process, so the garbage collector can skip it.
    gc.freeze()
    return partial(respond, django)


def respond(django: WSGIApplication, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
    _read_proxy_headers(environ)
    # The whole body is received first: Django cannot read one that is sent without a length, would act on
    # one that was cut short, and may answer while a browser is still sending and will not listen.
    declared = int(environ.get("CONTENT_LENGTH") or 0)
    with tempfile.SpooledTemporaryFile(_BLOCK_BYTES) as body:
        while max(declared, body.tell()) <= _MOST_BYTES:
            if not (block := environ["wsgi.input"].read(_BLOCK_BYTES)):
                break
            body.write(block)
        else:
            start("413 Content Too Large", [("Content-Type", "text/plain")])
            return [f"An upload can be up to {limits.size(limits.UPLOAD_BYTES)}.".encode()]
        if body.tell() < declared:
            start("400 Bad Request", [("Content-Type", "text/plain")])
            return [b"The request was cut short."]
        environ |= {"wsgi.input": body, "CONTENT_LENGTH": str(body.tell())}
        body.seek(0)
        return django(environ, start)


def _read_proxy_headers(environ: WSGIEnvironment) -> None:
    """Only the last address comes from the proxy. A client can put any others before it."""
    client = environ.pop("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2].strip()
    scheme = environ.pop("HTTP_X_FORWARDED_PROTO", "").lower()
    if settings.IS_BEHIND_TLS:
        if match := _WITH_PORT.fullmatch(client):
            client = match[1] or match[2]
        environ["REMOTE_ADDR"] = client or environ["REMOTE_ADDR"]
        environ["wsgi.url_scheme"] = "https" if scheme == "https" else "http"
