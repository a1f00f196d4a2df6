import errno
import logging

import pytest
from django.urls import reverse

from annotation.access import visibility
from goldnote.logs import JsonFormatter

CANARY = "zebra quartz canary"


@pytest.fixture
def fail_with(cast, monkeypatch, caplog):
    """Calls a route that raises the error. Returns the response and the log."""

    def call(error, name):
        def raising(*_):
            raise error

        client = cast.client(cast.researcher)
        client.raise_request_exception = False
        monkeypatch.setattr(visibility, "actor_for", raising)
        response = client.post(reverse(name, args=[cast.project.pk]) + f"?q={CANARY}", {"text": CANARY})
        return response, "\n".join(map(JsonFormatter().format, caplog.records))

    return call


@pytest.mark.parametrize("name", ["notes", "api_exports"])
def test_a_crash_that_quotes_a_note_shows_and_logs_only_where_it_was(fail_with, name):
    response, log = fail_with(ValueError(f"cannot read {CANARY}"), name)
    assert response.status_code == 500
    assert "fault of its own (ValueError)" in response.text
    assert "projects/<int:project_id>/" in log
    assert "test_error_pages.py" in log
    assert "zebra" not in response.text + log


def test_a_full_disk_is_named(fail_with):
    response, _ = fail_with(OSError(errno.ENOSPC, "No space left on device"), "api_exports")
    assert response.status_code == 507
    assert "disk is full" in response.json()["detail"]


def test_a_one_time_link_stays_out_of_the_log(db, client, caplog):
    client.handler.enforce_csrf_checks = True
    with caplog.at_level(logging.DEBUG, "django.request"):
        assert client.post(reverse("invitation", args=["zebratoken"])).status_code == 403
        assert client.get("/join/zebratoken/mistyped/").status_code == 404
    assert "zebratoken" in caplog.text
    assert "zebratoken" not in "".join(map(JsonFormatter().format, caplog.records))
