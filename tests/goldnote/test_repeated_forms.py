"""A form that is sent twice, as a browser sends it."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import lxml.html
import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import reverse

from annotation.models import AuditEntry, Project
from annotation.projects.versions import save_guideline
from annotation.team.actions import add_member, invite
from annotation.text.guideline import Guideline
from tests.annotation.batches.working import batch_of, do_all, notes_of, reloaded, url
from tests.cast import PASSWORD


def filled(client, address, **typed):
    """The page's first form, as a function that sends it with the cookies of this moment."""
    form = lxml.html.fromstring(client.get(address).content).xpath("//main//form[@method='post']")[0]
    entries = {name: [v for key, v in form.form_values() if key == name] for name, _ in form.form_values()}
    cookies = deepcopy(client.cookies)

    def send(**more):
        browser = Client(enforce_csrf_checks=True)
        browser.cookies = deepcopy(cookies)
        return browser.post(form.action or address, entries | typed | more)

    return send


def assert_acts_once(send):
    first = send()
    audited = AuditEntry.objects.count()
    second = send()
    assert (first.status_code, second.status_code, second.get("Location")) == (302, 302, first.url)
    assert AuditEntry.objects.count() == audited
    return second


def test_erasing_twice_says_once_that_it_is_erased(cast):
    client, note = cast.client(cast.researcher), cast.note("Cough.")
    send = filled(client, url(cast, "erase_patient", note.patient_id), understood="on")
    assert client.get(assert_acts_once(send).url).text.count("The patient is erased.") == 1


def test_a_label_is_added_once(cast):
    assert_acts_once(filled(cast.client(cast.researcher), url(cast, "scheme_part", "label"), name="Dose"))
    assert [label.name for label in reloaded(cast).scheme.labels].count("Dose") == 1


def test_a_second_look_starts_once(cast):
    batch_of(cast, notes_of(cast, 1))
    do_all(cast, cast.first), do_all(cast, cast.second)
    save_guideline(by=cast.researcher, guideline=Guideline(body="Mark coughs."))
    assert_acts_once(filled(cast.client(cast.researcher), url(cast, "second_look"), send=""))
    assert cast.project.batches.count() == 2


@pytest.mark.django_db(transaction=True)
def test_a_repeat_that_arrives_during_the_first_waits_for_its_answer(cast):
    send = filled(cast.client(cast.researcher), reverse("new_project"), name="Falls", starter="")

    def in_own_connection(_):
        try:
            return send().get("Location")
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        answers = set(pool.map(in_own_connection, range(3)))
    assert answers == {reverse("project", args=[Project.objects.get(name="Falls").pk])}


def test_a_repeat_shows_the_same_link_and_no_file_holds_it(cast):
    send = filled(cast.client(cast.researcher), url(cast, "team"), name="Third", roles="annotator")
    first, second = (re.search(r"http://testserver/\w+/([\w-]+)", send().text) for _ in range(2))
    assert first[0] == second[0]
    kept = [path.read_bytes() for path in (settings.HOME / "cache" / "forms").iterdir()]
    assert kept
    assert not any(first[1].encode() in content for content in kept)


def test_a_token_is_made_once(cast):
    client = cast.client(cast.researcher)
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    send = filled(client, reverse("new_token"), name="script")
    assert send().text == send().text
    assert cast.researcher.member.user.api_tokens.count() == 1


def test_accepting_an_invitation_twice_signs_the_newcomer_in(cast):
    token = invite(
        by=cast.researcher, member=add_member(by=cast.researcher, name="Third", roles=["annotator"])
    )
    typed = {"username": "third", "password1": PASSWORD, "password2": PASSWORD}
    second = assert_acts_once(filled(Client(), reverse("invitation", args=[token]), **typed))
    assert second.client.get(url(cast, "project")).status_code == 200


def test_the_same_entries_from_a_fresh_page_or_other_entries_are_a_new_request(cast):
    client = cast.client(cast.researcher)
    send = filled(client, reverse("new_project"), name="Falls", starter="")
    assert send().url != send(name="Sleep").url
    assert "already" in filled(client, reverse("new_project"), name="Falls", starter="")().text


def test_a_repeat_after_signing_out_is_not_shown_the_link(cast):
    client = cast.client(cast.researcher)
    token = lxml.html.fromstring(client.get(url(cast, "team")).content).forms[0].fields["csrfmiddlewaretoken"]
    entries = {"csrfmiddlewaretoken": token, "name": "Third", "roles": "annotator"}
    assert client.post(url(cast, "team"), entries).status_code == 200
    client.post(reverse("account_logout"))
    assert client.post(url(cast, "team"), entries).url.startswith(reverse("account_login"))
