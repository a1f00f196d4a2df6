import pytest
from django.urls import reverse


@pytest.mark.parametrize(
    ("accept", "status"),
    [("*/*", 200), ("application/json", 200), ("text/html, */*;q=0.8", 200), ("text/html", 406)],
)
def test_a_client_gets_json_if_it_accepts_that(cast, accept, status):
    url = reverse("api_setup", args=[cast.project.pk])
    answer = cast.client(cast.first).get(url, headers={"Accept": accept})
    assert (answer.status_code, answer["Content-Type"]) == (status, "application/json")


def test_a_page_may_load_from_and_send_to_this_site_alone(cast):
    policy = cast.client(cast.first).get(reverse("home"))["Content-Security-Policy"]
    assert set(policy.split("; ")) == {
        "default-src 'self'",
        "img-src 'self' data:",
        "base-uri 'none'",
        "object-src 'none'",
        "frame-ancestors 'none'",
        "form-action 'self'",
    }
