"""What the web server does to a request before Django sees it."""

from io import BytesIO

import pytest

from goldnote.serving import wsgi


def send(body=b"", **headers):
    """The status, and what the application was given."""
    statuses, seen = [], {}

    def application(environ, start):
        seen.update(environ, body=environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        start("200 OK", [])
        return []

    environ = {"wsgi.input": BytesIO(body), "wsgi.url_scheme": "http", "REMOTE_ADDR": "127.0.0.1", **headers}
    wsgi.respond(application, environ, lambda status, headers: statuses.append(int(status[:3])))
    return statuses[0], seen


def test_a_body_sent_without_a_length_arrives_whole():
    assert send(b"Fever." * 200_000)[1]["body"] == b"Fever." * 200_000


def test_a_body_that_was_cut_short_is_not_acted_on():
    assert send(b"Fev", CONTENT_LENGTH="6") == (400, {})


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(monkeypatch):
    assert send(CONTENT_LENGTH=str(11 * 2**30)) == (413, {})
    monkeypatch.setattr(wsgi, "_MOST_BYTES", 5)
    assert send(b"Fever.") == (413, {})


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
def test_a_proxy_is_believed_only_behind_tls(settings, forwarded, client):
    for settings.IS_BEHIND_TLS, expected in [(True, (client, "https")), (False, ("127.0.0.1", "http"))]:
        _, seen = send(HTTP_X_FORWARDED_FOR=forwarded, HTTP_X_FORWARDED_PROTO="https")
        assert (seen["REMOTE_ADDR"], seen["wsgi.url_scheme"]) == expected
