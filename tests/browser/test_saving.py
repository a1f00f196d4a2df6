import time

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from annotation.models import Batch, Submission
from tests.browser.desk import hand_out, open_editor, shown_assignment, spans
from tests.browser.gestures import mark, press, wait_until_saved
from tests.cast import PASSWORD
from tests.installation import Installation
from tests.services import free_port

pytestmark = pytest.mark.one_stack

NOTE = "Chest pain and fever."

_STUDY = f"""
import json
from tests.browser.desk import hand_out
from tests.cast import Cast
cast = Cast()
hand_out(cast, {NOTE!r})
print(json.dumps([cast.project.pk, cast.client(cast.first).session.session_key]))
"""


def test_edits_wait_through_a_dropped_connection_and_leaving_warns(cast, page_of):
    hand_out(cast, NOTE)
    page = open_editor(page_of(cast.first), cast)
    page.context.set_offline(True)
    mark(page, "Chest pain", "1")
    expect(page.locator("#save-state")).to_contain_text("Not saved yet: no connection")
    mark(page, "fever", "2")
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    page.context.set_offline(False)
    assert spans(page) == [("Symptom", "Chest pain"), ("Sign", "fever")]
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_request_whose_answer_is_lost_counts_once(cast, page_of):
    hand_out(cast, NOTE, "The second note.", "The third note.")
    page = open_editor(page_of(cast.first), cast)
    assignment = shown_assignment(page)

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/draft/", lose_the_answer, times=1)
    page.route("**/submit/", lose_the_answer, times=1)
    mark(page, "fever", "2")
    wait_until_saved(page)
    press(page, "Enter")
    expect(page.locator("#note")).to_have_text("The second note.")
    assignment.refresh_from_db()
    assert (assignment.revision, Submission.objects.count()) == (2, 1)


def with_the_next_item_fetched(cast, page_of):
    """The editor on its second item, with the third already in hand."""
    hand_out(cast, "The first note.", NOTE, "A rash.", "The last note.")
    page = open_editor(page_of(cast.first), cast)
    with page.expect_request_finished(lambda request: request.url.endswith("/upcoming/")):
        press(page, "Enter")
    mark(page, "fever", "2")
    return page


def test_the_next_item_can_be_marked_while_the_last_waits_to_be_sent(cast, page_of):
    page = with_the_next_item_fetched(cast, page_of)
    submitted = shown_assignment(page)
    wait_until_saved(page)
    page.context.set_offline(True)
    press(page, "Enter")
    mark(page, "rash", "1")
    expect(page.locator("#save-state")).to_contain_text("Not saved yet")
    page.context.set_offline(False)
    assert spans(page) == [("Symptom", "rash")]
    submitted.refresh_from_db()
    assert [span.quote(NOTE) for span in submitted.independent.markup.spans] == ["fever"]


def tap_enter_twice(page):
    """With the times of the presses given, so that a slow machine does not part them."""
    keyboard, now = page.context.new_cdp_session(page), time.time()
    for delay in (0, 0.15):
        for kind in ("keyDown", "keyUp"):
            keyboard.send("Input.dispatchKeyEvent", {"type": kind, "key": "Enter", "timestamp": now + delay})


@pytest.mark.parametrize("twice", [tap_enter_twice, lambda page: page.locator("#submit").dblclick()])
def test_a_double_tap_does_not_submit_the_next_item_unread(cast, page_of, twice):
    page = with_the_next_item_fetched(cast, page_of)
    twice(page)
    expect(page.locator("#message")).to_contain_text("The repeated press was ignored")
    mark(page, "rash", "1")
    assert spans(page) == [("Symptom", "rash")]
    assert Submission.objects.count() == 2


def test_a_submission_that_is_refused_behind_the_next_item_is_brought_back(cast, page_of):
    page = with_the_next_item_fetched(cast, page_of)
    Batch.objects.update(closed_at=timezone.now())
    press(page, "Enter")
    expect(page.locator("#message")).to_contain_text("Your last item was not submitted. This batch is closed")
    assert spans(page) == [("Sign", "fever")]


def test_edits_wait_through_an_expired_sign_in(cast, page_of):
    hand_out(cast, NOTE)
    page = open_editor(page_of(cast.first), cast)
    Session.objects.all().delete()
    mark(page, "fever", "2")
    expect(page.locator("#save-state")).to_contain_text("you are signed out")
    with page.context.expect_page() as opened:
        page.locator("#sign-in").click()
    opened.value.get_by_label("Username").fill("first")
    opened.value.get_by_label("Password").fill(PASSWORD)
    press(opened.value, "Enter")
    assert spans(page) == [("Sign", "fever")]


def test_saved_edits_survive_a_killed_server_and_later_ones_wait_for_it(tmp_path, new_page):
    site = Installation(tmp_path / "home").migrated()
    project, session = site.python(_STUDY)
    with site.serving(free_port()) as server:
        page = new_page(server.url)
        page.context.add_cookies(
            [{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": server.url}]
        )
        page.goto(f"/projects/{project}/annotate/")
        mark(page, "Chest pain", "1")
        wait_until_saved(page)
        for process in (*server.descendants(), server.process):
            process.kill()
    mark(page, "fever", "2")
    expect(page.locator("#save-state")).to_contain_text("Not saved yet")
    # The waiting edit builds on the saved revision, so had that been lost, it would now be in conflict.
    with site.serving(server.url.rpartition(":")[2]):
        wait_until_saved(page)
        page.reload()
        expect(page.locator(".chip")).to_have_count(2)
