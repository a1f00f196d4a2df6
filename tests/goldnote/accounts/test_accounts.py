import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.core.cache import cache
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotation.errors import UserError
from annotation.models import AuditEntry
from annotation.team.actions import add_member, invite
from goldnote.accounts.tokens import create_token
from goldnote.models import ApiToken
from goldnote.serving.address import require_protection
from tests.cast import PASSWORD
from tests.goldnote.accounts.signing_in import code_for, confirmed, is_signed_in, sign_in, turn_on_two_step


@pytest.fixture(autouse=True)
def _forget_failed_tries():
    yield
    cache.clear()


@pytest.fixture
def administer(cast):
    User.objects.filter(username="researcher").update(is_superuser=True)
    client = confirmed(sign_in("researcher"))

    def change(name, what):
        url = reverse("manage_account", args=[User.objects.get(username=name).pk])
        return client.post(url, {"change": what}, follow=True)

    return change


def call_api(cast, secret):
    url = reverse("api_jobs", args=[cast.project.pk])
    return Client().get(url, headers={"Authorization": f"Bearer {secret}"})


def test_five_wrong_passwords_lock_that_account_for_a_while(cast):
    for _ in range(5):
        sign_in("first", "a wrong guess")
    locked = sign_in("First")
    assert not is_signed_in(locked)
    assert b"Try again in five minutes" in locked.answer.content
    assert is_signed_in(sign_in("second"))
    assert AuditEntry.objects.filter(who="first", action="failed to sign in").count() == 5


def test_of_requests_that_come_together_one_alone_takes_the_count_or_uses_a_code():
    class SlowToStore:
        def __reduce__(self):
            # The value is pickled after the cache has looked for its key, and before the key is there.
            time.sleep(0.1)
            return int, ()

    with ThreadPoolExecutor(8) as requests:
        assert sum(requests.map(lambda _: cache.add("code", SlowToStore()), range(8))) == 1


def test_a_password_typed_as_the_name_is_not_recorded(cast):
    sign_in(PASSWORD, "first")
    assert AuditEntry.objects.get(action="failed to sign in").who == "unknown"


@pytest.mark.parametrize(("headers", "lasts"), [({}, True), ({"X-Background": "1"}, False)])
def test_use_extends_a_session_and_polling_does_not(cast, monkeypatch, headers, lasts):
    client, url, start = sign_in("first"), reverse("api_jobs", args=[cast.project.pk]), time.time()
    monkeypatch.setattr(time, "time", lambda: start + 20 * 60)
    assert client.get(url, headers=headers).status_code == 200
    monkeypatch.setattr(time, "time", lambda: start + 40 * 60)
    assert client.get(url).status_code == (200 if lasts else 401)


def test_two_step_sign_in_takes_the_password_and_a_code(cast):
    secret = turn_on_two_step("first")
    client = sign_in("first")
    client.post(reverse("mfa_authenticate"), {"code": code_for(secret, steps_ahead=9)})
    assert not is_signed_in(client)
    client.post(reverse("mfa_authenticate"), {"code": code_for(secret, steps_ahead=1)})
    assert get_user(client).username == "first"


def test_two_step_sign_in_can_be_required(cast, settings):
    settings.REQUIRE_TWO_STEP = True
    url = reverse("jobs", args=[cast.project.pk])
    assert sign_in("researcher").get(url).url == reverse("mfa_activate_totp")
    for client in (sign_in("researcher"), confirmed(sign_in("researcher"))):
        assert "requires two-step sign-in" in client.get(url, follow=True).text
    turn_on_two_step("researcher")
    assert "requires two-step" not in cast.client(cast.researcher).get(reverse("new_token"), follow=True).text
    assert cast.client(cast.researcher).get(url).status_code == 200


def test_a_reset_link_works_once_and_ends_the_old_password_sessions_and_tokens(cast, administer):
    old_session = sign_in("first")
    secret = create_token(user=cast.first.member.user, name="script", days=1)
    link = administer("first", "reset-password").context["link"]
    assert not is_signed_in(old_session)
    assert not is_signed_in(sign_in("first"))
    assert call_api(cast, secret).status_code == 401

    for _ in range(5):
        sign_in("first", "a wrong guess")
    client, chosen = Client(), "a newly chosen phrase"
    client.post(client.get(link).url, {"new_password1": chosen, "new_password2": chosen})
    assert not is_signed_in(client)
    assert is_signed_in(sign_in("first", chosen))
    assert b"no longer works" in Client().get(link, follow=True).content


def test_an_administrator_removes_a_lost_phone(cast, administer):
    turn_on_two_step("first")
    administer("first", "remove-two-step")
    assert is_signed_in(sign_in("first"))


def test_deactivating_shuts_a_user_out_at_once_and_keeps_the_account(cast, administer):
    session = sign_in("first")
    secret = create_token(user=cast.first.member.user, name="script", days=1)
    administer("first", "deactivate")
    assert not is_signed_in(session)
    assert not is_signed_in(sign_in("first"))
    assert call_api(cast, secret).status_code == 401
    assert (
        "Account deactivated"
        in cast.client(cast.researcher).get(reverse("team", args=[cast.project.pk])).text
    )
    administer("first", "reactivate")
    assert not is_signed_in(session)
    assert is_signed_in(sign_in("first"))


def test_someone_deactivated_cannot_come_back_through_a_link_that_they_made(cast, administer):
    leaver = cast.member("leaver", is_researcher=True)

    def link(name, *makers):
        member = add_member(by=leaver, name=name, roles=["researcher"])
        return reverse("invitation", args=[[invite(by=maker, member=member) for maker in makers][-1]])

    theirs, remade = link("Spare", cast.researcher, leaver), link("Newcomer", leaver, cast.researcher)
    administer("leaver", "deactivate")
    assert [Client().get(url).status_code for url in (theirs, remade)] == [404, 200]


@pytest.mark.django_db(transaction=True)
def test_the_sign_in_log_has_new_accounts_and_recovery_codes(cast):
    member = add_member(by=cast.researcher, name="Newcomer", roles=["annotator"])
    link = reverse("invitation", args=[invite(by=cast.researcher, member=member)])
    Client().post(link, {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD})
    turn_on_two_step("newcomer")
    client = sign_in("newcomer")
    code = Authenticator.objects.get(type="recovery_codes").wrap().get_unused_codes()[0]
    client.post(reverse("mfa_authenticate"), {"code": code})
    confirmed(client).post(reverse("mfa_generate_recovery_codes"))
    rows = AuditEntry.objects.filter(project_id=None, who="newcomer").exclude(action="signed in")
    assert [(row.action, row.details.get("method")) for row in rows.order_by("pk")] == [
        ("created account", None),
        ("added two-step method", "TOTP Authenticator"),
        ("added two-step method", "Recovery codes"),
        ("used a recovery code", None),
        ("made new recovery codes", "Recovery codes"),
    ]


def test_an_administrator_cannot_shut_themselves_out(cast, administer):
    assert b"another administrator" in administer("researcher", "deactivate").content
    assert User.objects.get(username="researcher").is_active


def test_only_an_administrator_manages_accounts(cast):
    url = reverse("manage_account", args=[cast.second.member.user_id])
    assert confirmed(sign_in("researcher")).post(url, {"change": "reset-password"}).status_code == 403


def test_a_token_needs_the_password_again_is_stored_hashed_and_can_be_revoked(cast):
    client, form = sign_in("first"), {"name": "script", "days": 7}
    assert client.get(reverse("new_token")).url.startswith(reverse("account_reauthenticate"))
    page = confirmed(client).post(reverse("new_token"), form).content.decode()
    secret = re.search(r"goldnote_[\w-]+", page)[0]
    assert secret not in str(ApiToken.objects.values().get())
    assert call_api(cast, secret).status_code == 200
    client.post(reverse("revoke_token", args=[ApiToken.objects.get().pk]))
    assert call_api(cast, secret).status_code == 401


def test_a_token_expires(cast):
    secret = create_token(user=cast.first.member.user, name="script", days=1)
    ApiToken.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert call_api(cast, secret).status_code == 401


def test_changing_a_password_takes_the_old_one(cast):
    chosen = "a newly chosen phrase"
    form = {"password1": chosen, "password2": chosen}
    client, url = confirmed(sign_in("first")), reverse("account_change_password")
    assert client.post(url, form | {"oldpassword": "a wrong guess"}).status_code == 200
    assert client.post(url, form | {"oldpassword": PASSWORD}).url == reverse("account")
    assert is_signed_in(sign_in("first", chosen))


def test_listening_beyond_loopback_takes_tls_or_an_explicit_setting(settings):
    require_protection("127.0.0.1")
    with pytest.raises(UserError, match="unencrypted"):
        require_protection("0.0.0.0")
    settings.ALLOW_PLAIN_HTTP = True
    require_protection("0.0.0.0")


def test_the_form_for_a_new_password_says_plainly_what_it_needs(cast):
    page = sign_in("first").get(reverse("account_change_password")).text
    assert "At least 10 characters." in page
    assert "Your password can" not in page
