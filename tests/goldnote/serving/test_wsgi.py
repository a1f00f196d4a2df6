"""What the web server does to a request before Django sees it, and to the response afterwards."""

import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection, IncompleteRead

import pytest
import requests

from tests.installation import Installation
from tests.services import wait_for

pytestmark = pytest.mark.slow

SETTINGS = """
from goldnote.settings import *
MIDDLEWARE, ROOT_URLCONF = ["allauth.account.middleware.AccountMiddleware"], "echo_urls"
"""
URLS = """
import io
from django.http import FileResponse, JsonResponse, StreamingHttpResponse
from django.urls import path
from goldnote.serving import wsgi

wsgi._MOST_BYTES = 2_000_000

def echo(request, word):
    return JsonResponse({
        "word": word, "query": request.GET.dict(), "body": request.body.decode(),
        "client": [request.META["REMOTE_ADDR"], request.scheme],
    })

def failing():
    yield b"Fever."
    raise ValueError

urlpatterns = [
    path("echo/<word>", echo, name="echo"),
    path("", lambda request: FileResponse(io.BytesIO(b"Fever." * 500_000)), name="home"),
    path("failing", lambda request: StreamingHttpResponse(failing())),
]
"""


def serving(folder, **variables):
    (folder / "echo_settings.py").write_text(SETTINGS)
    (folder / "echo_urls.py").write_text(URLS)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = Installation(
        folder / "home", GOLDNOTE_SETTINGS="echo_settings", PYTHONPATH=str(folder), **variables
    )
    with site.migrated().start("web", "--port", port) as process:
        try:
            wait_for(lambda: requests.head(f"http://127.0.0.1:{port}").ok, ignoring=requests.ConnectionError)
            yield f"127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    yield from serving(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def behind_tls(tmp_path_factory):
    yield from serving(tmp_path_factory.mktemp("tls"), GOLDNOTE_URL="https://goldnote.example.org")


def status_of(address, headers, sent=b""):
    """Of a request whose sender stops after these bytes."""
    with closing(HTTPConnection(address)) as server:
        server.request("POST", "/echo/word", headers=headers)
        server.send(sent)
        return server.getresponse().status


def test_an_address_and_a_body_sent_without_a_length_arrive_whole(plain):
    seen = requests.post(
        f"http://{plain}/echo/fièvre%25?q=é", iter([b"Fever."] * 200 + [b"." * 10**6])
    ).json()
    assert (seen["word"], seen["query"]) == ("fièvre%", {"q": "é"})
    assert seen["body"] == "Fever." * 200 + "." * 10**6


def test_a_body_that_breaks_off_is_not_acted_on(plain):
    assert status_of(plain, {"Transfer-Encoding": "chunked"}, b"3\r\nFev\r\nbroken\r\n") == 400


@pytest.mark.parametrize("length", [6, 2**19, 2**19 + 1])
def test_a_body_with_a_length_arrives_whole_or_is_not_acted_on(plain, length):
    assert requests.post(f"http://{plain}/echo/word", "." * length).json()["body"] == "." * length
    with closing(HTTPConnection(plain)) as server:
        server.request("POST", "/echo/word", b"Fev", {"Content-Length": str(length)})
        server.sock.shutdown(socket.SHUT_WR)
        assert b" 200 " not in server.sock.recv(100)


def test_stalled_senders_hold_nobody_up(plain):
    with ExitStack() as stack:
        stalled = [stack.enter_context(closing(HTTPConnection(plain))) for _ in range(15)]
        for sender in stalled:
            sender.request("POST", "/echo/word", headers={"Content-Length": "6"})
        assert requests.post(f"http://{plain}/echo/word", "Fever.", timeout=60).json()["body"] == "Fever."
        stalled[0].send(b"Fever.")
        assert stalled[0].getresponse().status == 200


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(plain):
    assert status_of(plain, {"Content-Length": str(11 * 2**30)}) == 413
    assert status_of(plain, {"Transfer-Encoding": "chunked"}, b"ffffff\r\n" + b"." * 2_000_001) == 413


def test_a_download_arrives_whole_or_is_seen_to_fail(plain):
    assert requests.get(f"http://{plain}").content == b"Fever." * 500_000
    with closing(HTTPConnection(plain)) as server, pytest.raises((IncompleteRead, ConnectionError)):
        server.request("GET", "/failing")
        server.getresponse().read()


@pytest.mark.parametrize(
    ("forwarded", "client"),
    [
        ("198.51.100.9, 192.0.2.1", "192.0.2.1"),
        ("192.0.2.1:50123", "192.0.2.1"),
        ("[2001:db8::1]:50123", "2001:db8::1"),
        ("2001:db8::1", "2001:db8::1"),
        ("", "127.0.0.1"),
    ],
)
def test_only_a_tls_proxy_can_name_the_client(plain, behind_tls, forwarded, client):
    headers = {"X-Forwarded-For": forwarded, "X-Forwarded-Proto": "https"}
    headers |= {"X_Forwarded_For": "203.0.113.7", "X_Forwarded_Proto": "http"}
    for address, expected in [(behind_tls, [client, "https"]), (plain, ["127.0.0.1", "http"])]:
        assert requests.get(f"http://{address}/echo/word", headers=headers).json()["client"] == expected
