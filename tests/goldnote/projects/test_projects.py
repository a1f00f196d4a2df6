from django.contrib.auth.models import User

from annotation.models import Project
from annotation.projects.actions import create_project
from goldnote.demo.entrance import secret
from tests.marked import marked


def test_a_starter_brings_its_scheme_guideline_and_lexicon(cast):
    cast.client(cast.researcher).post("/projects/new/", {"name": "Support", "starter": "social-support"})
    project = Project.objects.get(name="Support")
    assert project.scheme.target("Loneliness") and project.guideline.body and project.lexicon.terms


def test_a_name_that_is_taken_is_refused_in_any_letter_case(cast):
    reply = cast.client(cast.researcher).post("/projects/new/", {"name": "STUDY"})
    assert "already a project" in reply.text


def test_an_annotator_cannot_create_a_project(cast):
    assert cast.client(cast.first).post("/projects/new/", {"name": "Mine"}).status_code == 403


def test_an_annotator_lands_on_their_work(cast):
    cast.batch([cast.note("Fever.")])
    reply = cast.client(cast.first).get("/", follow=True)
    assert "1 item to annotate" in reply.text
    assert "Gold set" not in reply.text


def test_the_next_step_of_a_study_with_a_scheme_is_to_import_notes(cast):
    reply = cast.client(cast.researcher).get(f"/projects/{cast.project.pk}/")
    assert reply.context["next_step"].action == "Import notes"


def test_only_an_administrator_joins_a_project_that_a_command_made(cast):
    project = create_project(user=None, name="Scripted").project
    address = f"/projects/{project.pk}/join/"
    assert cast.client(cast.researcher).post(address).status_code == 404
    cast.client(User.objects.create_superuser("administrator")).post(address)
    assert project.members.get().roles == ["researcher"]


def test_a_real_installation_has_no_demo_entrance(cast):
    assert cast.client(cast.first).post(f"/demo/?token={secret()}", {"role": "researcher"}).status_code == 404


def test_disputes_that_nobody_can_decide_lead_to_the_team(cast):
    note = cast.note("Has fever.")
    cast.batch([note])
    cast.hand_in(cast.first, note, marked("Has [fever](Symptom).")[1])
    cast.hand_in(cast.second, note, marked("Has fever.")[1])
    client, url = cast.client(cast.researcher), f"/projects/{cast.project.pk}/"
    assert "Choose an adjudicator" not in client.get(url).text
    cast.adjudicator.member.delete()
    assert "Choose an adjudicator" in client.get(url).text
