import pytest

from annotation.assignments.allocation import next_assignment
from annotation.assignments.inquiries import answer, ask, own_inquiries
from annotation.errors import NotAllowed, UserError
from annotation.guideline.actions import add_rule, has_unread_changes, mark_read
from annotation.models import Exposure, Inquiry
from annotation.text.guideline import Guideline, glossary_ranges, parse_glossary, to_html, with_rule
from tests.annotation.batches.working import batch_of, notes_of, reloaded, url


def edit(cast, **typed):
    reply = cast.client(cast.researcher).post(url(cast, "edit_guideline"), typed, follow=True)
    reloaded(cast)
    return reply


def test_markdown_cannot_run_script_or_fetch_a_picture():
    html = to_html("**Yes** <script>x</script> ![a](http://example.org/a.png) [b](javascript:x)")
    assert "<strong>Yes</strong>" in html
    assert not any(part in html for part in ("<script", "<img", 'href="javascript'))


def test_a_glossary_is_read_as_people_type_it():
    typed = "SW = social worker\r\n\r\nh/o: history of\nSOB\tshort of breath\nD-dimer - a test\nI:E = ratio"
    assert list(parse_glossary(typed)) == ["SW", "h/o", "SOB", "D-dimer", "I:E"]
    with pytest.raises(UserError, match="Line 2"):
        parse_glossary("SW = social worker\nSOB")


def test_abbreviations_match_whole_words_and_respect_capitals():
    found = glossary_ranges("H/o SOB, so SO came.", {"SO": "partner", "h/o": "history of"})
    assert found == [(0, 3, "history of"), (12, 14, "partner")]


def test_rules_gather_under_one_heading_and_are_not_repeated():
    first = with_rule(Guideline("Intro"), "One.")
    guideline = with_rule(with_rule(Guideline(first.body + "\n## End\n"), "Two."), "Two.")
    assert guideline.body == "Intro\n\n## Rules from adjudication\n\n- One.\n- Two.\n\n## End\n"


def test_each_edit_is_a_numbered_version_with_a_diff(cast):
    edit(cast, body="Mark every cough.\r\nSkip headings.")
    shown = edit(cast, body="Mark every new cough.\r\nSkip headings.", glossary="SW = social worker").text
    assert "Saved as version 3" in shown
    assert "every <ins>new </ins>cough" in shown or "every<ins> new</ins> cough" in shown
    again = edit(cast, body="Mark every new cough.\r\nSkip headings.", glossary="SW = social worker")
    assert "Nothing was changed" in again.text


def test_a_diff_shows_whole_paragraphs_as_they_are_read(cast):
    table = "\n\n| word | counts |\n|---|---|\n| cough | {} |"
    edit(cast, body="Therapists and other\nclinicians do **not** count." + table.format("yes"))
    reply = edit(
        cast, body="Therapists and other clinicians\ndo **not** count.\n\n- Nor pets." + table.format("no")
    )
    [change] = reply.context["changes"]
    pieces = [piece for passage in change.passages for piece in passage]
    assert pieces[:2] == [
        ("same", "Therapists and other clinicians do not count.\n"),
        ("added", "• Nor pets.\n"),
    ]
    assert "".join(text for kind, text in pieces if kind != "removed").endswith("word | counts\ncough | no\n")


def test_a_stale_edit_keeps_the_text_and_overwrites_nothing(cast):
    add_rule(by=cast.adjudicator, rule="Theirs.")
    reply = edit(cast, body="Mine.", based_on=1)
    assert reply.status_code == 409
    assert "Mine." in reply.text
    assert "Theirs." in cast.project.guideline.body


def test_annotators_see_what_changed_since_they_last_read(cast):
    assert not has_unread_changes(cast.first)
    add_rule(by=cast.adjudicator, rule="Old rule.")
    mark_read(by=cast.first, number=2)
    add_rule(by=cast.adjudicator, rule="Therapy is not a drug.", label_id="Drug")
    assert has_unread_changes(cast.first)
    client = cast.client(cast.first)
    shown = client.get(url(cast, "guideline_changes")).text
    assert "<ins>• Therapy is not a drug." in shown
    assert "Old rule." not in shown
    client.post(url(cast, "guideline_changes"), {"based_on": 3})
    cast.first.member.refresh_from_db()
    assert not has_unread_changes(cast.first)


def test_an_annotator_cannot_change_the_guideline(cast):
    assert cast.client(cast.first).post(url(cast, "edit_guideline"), {"body": "x"}).status_code == 403
    with pytest.raises(NotAllowed):
        add_rule(by=cast.first, rule="x")


def asked(cast, team=None):
    batch_of(cast, notes_of(cast, 1), team)
    return ask(
        by=cast.first, assignment=next_assignment(by=cast.first), question="A symptom?", passage=(0, 5)
    )


def test_only_the_asker_sees_a_question_and_its_answer(cast):
    inquiry, client = asked(cast), cast.client(cast.adjudicator)
    assert "1 question from annotators" in client.get(url(cast, "project")).text
    assert "first" not in client.get(url(cast, "inquiry", inquiry.pk)).text
    client.post(
        url(cast, "inquiry", inquiry.pk),
        {"answer": "It counts.", "rule": "Coughs count.", "label": "Symptom"},
    )
    assert "It counts." in cast.client(cast.first).get(url(cast, "inquiries")).text
    assert "your questions was answered" in cast.client(cast.first).get(url(cast, "project")).text
    assert "your questions" not in cast.client(cast.second).get(url(cast, "project")).text
    theirs = cast.client(cast.second).get(url(cast, "inquiries")).text
    assert "A symptom?" not in theirs
    assert not own_inquiries(cast.second).exists()
    assert "Coughs count." in reloaded(cast).guideline.passages["Symptom"]


def test_a_question_does_not_unblind_an_adjudicator_who_annotates_the_note(cast):
    both = cast.member("both", is_adjudicator=True, is_annotator=True)
    inquiry, client = asked(cast, [cast.first, both]), cast.client(both)
    assert "A symptom?" not in client.get(url(cast, "inquiry", inquiry.pk)).text
    assert not Exposure.objects.exists()
    assert next_assignment(by=both)
    assert client.get(url(cast, "inquiry", inquiry.pk) + "?anyway").status_code == 404
    with pytest.raises(NotAllowed):
        answer(by=both, inquiry=inquiry, text="Yes.")


def test_asking_twice_makes_one_question_and_nobody_asks_for_another(cast):
    inquiry = asked(cast)
    ask(by=cast.first, assignment=inquiry.assignment, question="A symptom? ", passage=(0, 5))
    assert Inquiry.objects.count() == 1
    with pytest.raises(NotAllowed):
        ask(by=cast.second, assignment=inquiry.assignment, question="Mine?")
