"""Signing in and out, the administrator's pages, jobs, and the API's page."""

import pytest
from django.contrib.auth.models import User
from django.urls import reverse
from playwright.sync_api import expect

import tests.sample_jobs.kinds.jobs  # noqa: F401
from annotation.jobs.actions import start_job
from annotation.models import Job, Project
from tests.browser.looking import assert_accessible, photograph
from tests.cast import PASSWORD, run_waiting_jobs


def look(page, name):
    assert_accessible(page)
    photograph(page, name)


def sign_in(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


@pytest.fixture
def page(live_server, cast, new_page):
    return new_page(live_server.url)


def test_an_idle_page_is_covered_and_loses_nothing_that_was_typed(page, cast, settings):
    page.clock.install()
    page.goto(reverse("edit_guideline", args=[cast.project.pk]))
    look(page, "sign-in")
    sign_in(page, "researcher")
    page.locator("main textarea").first.fill("Half a thought")

    settings.IDLE_MINUTES = 0
    page.clock.fast_forward(30_000)
    cover = page.get_by_role("dialog", name="You have been signed out")
    expect(cover).to_be_visible()
    page.keyboard.press("Escape")
    expect(cover).to_be_visible()
    photograph(page, "signed-out")

    settings.IDLE_MINUTES = 30
    with page.context.expect_page() as opened:
        cover.get_by_role("link").click()
    sign_in(opened.value, "researcher")
    expect(opened.value.get_by_text("You are signed in again")).to_be_visible()
    expect(cover).to_be_hidden()
    with page.expect_navigation():
        page.locator("main button.primary").first.click()
    assert Project.objects.get().guideline.body == "Half a thought"


def test_a_job_shows_its_progress_can_be_cancelled_and_leads_to_its_result(page_of, cast):
    page = page_of(cast.researcher)
    slow, quick = (
        start_job(by=cast.researcher, kind="count notes", title=title, parameters={})
        for title in ("Train", "Count")
    )
    page.goto(reverse("job", args=[cast.project.pk, slow.pk]))
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    Job.objects.filter(pk=slow.pk).update(state="running", progress=0.4, step="Epoch 2 of 5")
    expect(page.get_by_text("Epoch 2 of 5")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.4)
    look(page, "job")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Stopping")).to_be_visible()

    page.goto(reverse("job", args=[cast.project.pk, quick.pk]))
    run_waiting_jobs()
    expect(page.get_by_role("link", name="Continue")).to_be_visible()
    for name in ("jobs", "audit", "archive"):
        page.goto(reverse(name, args=[cast.project.pk]))
        look(page, name)


def test_an_administrator_finds_the_way_round_accounts(page):
    User.objects.filter(username="researcher").update(is_superuser=True)
    page.goto(reverse("accounts"))
    sign_in(page, "researcher")
    look(page, "accounts")
    page.get_by_role("link", name="first").click()
    look(page, "confirm-password")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Confirm").click()
    look(page, "manage-account")
    page.get_by_role("button", name="Reset the password").click()
    assert "/accounts/password/" in page.get_by_label("One-time link").input_value()

    page.get_by_role("link", name="researcher").click()
    page.get_by_role("link", name="New token").click()
    page.get_by_label("What it is for").fill("Nightly export")
    page.get_by_role("button", name="Make the token").click()
    look(page, "new-token")
    page.get_by_role("link", name="Back to your account").click()
    look(page, "account")
    page.get_by_role("link", name="Turn on").click()
    look(page, "two-step")
    page.goto("/no/such/page/")
    look(page, "not-found")


def test_the_api_page_calls_the_api_and_no_other_host(page_of, cast, live_server):
    page, asked = page_of(cast.researcher), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(reverse("api_reference"))
    call = page.locator("#operations-jobs-list_jobs")
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Try it out").click()
    call.get_by_placeholder("project_id").fill(str(cast.project.pk))
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
    photograph(page, "api")
    assert [url for url in asked if not url.startswith((live_server.url, "data:"))] == []
