"""A hasty second click or key press, in a real browser."""

import pytest
from playwright.sync_api import expect

from annotation.models import Project


@pytest.mark.parametrize("gesture", ["click", "enter"])
def test_a_form_sent_twice_in_haste_is_sent_once(cast, page_of, gesture):
    page = page_of(cast.researcher)
    page.goto("/projects/new/")
    page.get_by_label("Name").fill("Falls")
    # Counts each sending, and keeps the page in place as a slow server would.
    page.evaluate("""() => {
        window.sent = 0;
        window.hold = (event) => { window.sent += !event.defaultPrevented; event.preventDefault(); };
        window.addEventListener("submit", window.hold);
    }""")
    button = page.get_by_role("button", name="Create project")
    if gesture == "click":
        button.dblclick()
    else:
        page.evaluate("() => [1, 2].forEach(() => document.querySelector('main form').requestSubmit())")
    assert page.evaluate("window.sent") == 1

    page.evaluate("window.removeEventListener('submit', window.hold)")
    page.get_by_label("Name").fill("Sleep")
    button.dblclick()
    expect(page.locator(".project-name")).to_have_text("Sleep")
    assert Project.objects.filter(name="Sleep").count() == 1
