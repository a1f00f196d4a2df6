"""OpenID Connect, against a provider on loopback."""

import pytest
import requests
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from oidc_provider_mock import run_server_in_thread

from annotation.team.actions import add_member, invite
from goldnote.accounts.administration import reset_password
from tests.cast import PASSWORD


@pytest.fixture(autouse=True)
def _provider(settings, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with run_server_in_thread() as server:
        url = f"http://localhost:{server.server_port}"
        app = {"provider_id": "sso", "name": "Hospital", "client_id": "goldnote", "secret": "a test secret"}
        settings.SOCIALACCOUNT_PROVIDERS = {
            "openid_connect": {"APPS": [app | {"settings": {"server_url": url}}]}
        }
        yield


def through_provider(client, subject, **form):
    at_provider = client.post(reverse("openid_connect_login", args=["sso"]), form).url
    back = requests.post(at_provider, {"sub": subject}, allow_redirects=False).headers["Location"]
    return client.get(back, follow=True)


def test_the_provider_alone_makes_no_account(cast):
    client, accounts = Client(), User.objects.count()
    assert b"Sign in with Hospital" in client.get(reverse("account_login")).content
    assert b"no account here yet" in through_provider(client, "first").content
    assert b"no account here yet" in through_provider(client, "first", next="/join/used-up/").content
    assert (get_user(client).is_authenticated, User.objects.count()) == (False, accounts)


def test_an_invited_colleague_joins_and_returns_through_the_provider(cast):
    member = add_member(by=cast.researcher, name="third", roles=["annotator"])
    link, client = reverse("invitation", args=[invite(by=cast.researcher, member=member)]), Client()
    through_provider(client, "staff-17", next=link)
    client.post(link)
    member.refresh_from_db()
    assert not member.user.has_usable_password()

    returning = Client()
    through_provider(returning, "staff-17")
    assert get_user(returning) == member.user
    assert returning.get(reverse("new_token")).status_code == 200


def test_an_account_is_linked_and_deactivation_still_shuts_it_out(cast):
    client = cast.client(cast.first)
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    assert b"You can sign in with Hospital" in through_provider(client, "staff-18", process="connect").content
    through_provider(returning := Client(), "staff-18")
    assert get_user(returning).username == "first"

    User.objects.filter(username="first").update(is_active=False)
    through_provider(shut_out := Client(), "staff-18")
    assert not get_user(shut_out).is_authenticated


def test_a_password_reset_unlinks_the_provider(cast):
    client = cast.client(cast.first)
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    assert b"You can sign in with Hospital" in through_provider(client, "staff-19", process="connect").content
    reset_password(by=None, user=cast.first.member.user)
    assert b"no account here yet" in through_provider(Client(), "staff-19").content


def test_a_provider_that_cannot_be_reached_is_said_so_and_logged(cast, settings, caplog):
    provider = settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"][0]
    provider["settings"]["server_url"] += "/mistyped"
    assert "could not be reached" in Client().post(reverse("openid_connect_login", args=["sso"])).text
    assert "GOLDNOTE_OIDC_" in caplog.text
