from playwright.sync_api import expect

from tests.browser.looking import assert_accessible, photograph


def test_an_invitation_link_works_once(cast, page_of, new_page, live_server):
    researcher = page_of(cast.researcher)
    researcher.goto(f"/projects/{cast.project.pk}/team/")
    researcher.get_by_label("Name").fill("Third annotator")
    researcher.get_by_label("Annotator: marks").check()
    assert_accessible(researcher)
    photograph(researcher, "team")
    researcher.get_by_role("button", name="Make invitation link").click()
    link = researcher.get_by_label("Invitation link").input_value()

    colleague = new_page(live_server.url)
    colleague.goto(link)
    colleague.get_by_label("Username").fill("third")
    for field in colleague.get_by_label("Password").all():
        field.fill("a phrase of several words")
    colleague.get_by_role("button", name="Create account and join").click()
    colleague.wait_for_url(f"**/projects/{cast.project.pk}/")
    assert cast.project.members.get(user__username="third").roles == ["annotator"]

    researcher.goto(link)
    expect(researcher.get_by_role("heading")).to_have_text("This link no longer works")
