from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotation.errors import NotAllowed, UserError
from annotation.models import Assignment, Invitation, Member
from annotation.team import actions as team

SIGN_UP = {
    "username": "third",
    "password1": "a phrase of several words",
    "password2": "a phrase of several words",
}


@pytest.fixture
def token(cast):
    return team.invite(
        by=cast.researcher, member=team.add_member(by=cast.researcher, name="Third", roles=["annotator"])
    )


def test_only_the_hash_of_a_link_is_stored(token):
    assert token not in str(Invitation.objects.values().get())


def test_a_used_link_makes_no_second_account(token):
    assert Client().post(f"/join/{token}/", SIGN_UP).status_code == 302
    assert Client().post(f"/join/{token}/", SIGN_UP | {"username": "fourth"}).status_code == 404
    assert not User.objects.filter(username="fourth").exists()


def test_an_expired_link_is_refused(token):
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().get(f"/join/{token}/").status_code == 404


def test_a_new_link_ends_the_old_one(cast, token):
    team.invite(by=cast.researcher, member=team.invited_member(token))
    assert team.invited_member(token) is None


@pytest.mark.parametrize("lost", ["is_active", "is_researcher", "may_export_text"])
def test_a_link_gives_no_more_than_its_maker_still_could(cast, lost):
    maker = cast.member("leaver", is_researcher=True, may_export_text=True)
    spare = team.add_member(by=maker, name="Spare", roles=["researcher"], may_export_text=True)
    token = team.invite(by=maker, member=spare)
    client, page = cast.client(cast.researcher), reverse("team", args=[cast.project.pk])
    assert team.invited_member(token) == spare
    assert "Invited, until" in client.get(page).text
    Member.objects.filter(name="leaver").update(**{lost: False})
    assert team.invited_member(token) is None
    assert "Link no longer works" in client.get(page).text


def test_a_member_who_opens_a_colleagues_link_does_not_use_it_up(cast, token):
    reply = cast.client(cast.first).post(f"/join/{token}/")
    assert "already have a place" in reply.text
    assert team.invited_member(token).name == "Third"


def test_an_existing_account_can_join(cast, token):
    cast.client(cast.outsider).post(f"/join/{token}/")
    assert cast.project.members.get(name="Third").user == cast.outsider


def test_the_last_researcher_cannot_leave(cast):
    with pytest.raises(UserError, match="needs a researcher"):
        team.remove_member(by=cast.researcher, member=cast.researcher.member)


def test_a_researcher_cannot_grant_themselves_the_right_to_export(cast):
    deputy = cast.member("deputy", is_researcher=True)
    with pytest.raises(NotAllowed):
        team.change_roles(by=deputy, member=deputy.member, roles=["researcher"], may_export_text=True)


def test_someone_who_leaves_is_locked_out_and_their_open_work_is_freed(cast):
    note = cast.note("Fever.")
    batch = cast.batch([note])
    team.remove_member(by=cast.researcher, member=cast.first.member)
    assert cast.client(cast.first).get(f"/projects/{cast.project.pk}/").status_code == 404
    assert cast.assignment(cast.first, note).state == Assignment.State.WITHDRAWN
    assert batch.entries.get().vacancies == 1
