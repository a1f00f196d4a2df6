import csv
import io

import pytest
from django.urls import reverse

from annotation.access.visibility import read_note
from annotation.models import AuditEntry
from annotation.text.markup import Markup


@pytest.fixture
def download(cast):
    def rows(who, **filters):
        answer = cast.client(who).post(
            reverse("audit", args=[cast.project.pk]), {"download": "csv", **filters}
        )
        return list(csv.DictReader(io.StringIO(answer.getvalue().decode("utf-8-sig"))))

    return rows


def test_the_export_says_who_read_a_patients_notes(cast, download):
    notes = [cast.note("Fever.", patient="0412"), cast.note("Cough.", patient="0413")]
    cast.batch(notes)
    for note in notes:
        read_note(cast.first, note.pk)
    rows = download(cast.researcher, about="0412")
    assert [(row["who"], row["action"], row["note_id"]) for row in rows] == [("first", "read note", "n1")]
    assert AuditEntry.objects.latest("pk").action == "exported audit log"


def test_details_are_in_plain_words(cast, download):
    cast.researcher.audit("tested", roles=["annotator", "adjudicator"], may_export_text=False, to=None)
    [row] = download(cast.researcher, action="tested")
    assert set(row["details"].split("; ")) == {
        "roles: annotator, adjudicator",
        "may export text: no",
        "to: none",
    }


def test_a_blind_researcher_sees_nothing_of_others_work_on_their_note(cast, download):
    both = cast.member("both", is_researcher=True, is_annotator=True)
    note = cast.note("Fever.")
    cast.batch([note], [both, cast.first])
    cast.first.audit("saved", note_id=note.pk, spans=7)
    both.audit("saved", note_id=note.pk, spans=1)
    cast.researcher.audit("saved a count", positives=7)

    def seen():
        return [(row["who"], row["details"]) for row in download(both, action="saved")]

    assert seen() == [("researcher", ""), ("both", "spans: 1")]
    assert b": 7" not in cast.client(both).get(reverse("audit", args=[cast.project.pk])).content
    cast.hand_in(both, note, Markup())
    assert seen() == [("researcher", "positives: 7"), ("both", "spans: 1"), ("first", "spans: 7")]


def test_paging_reaches_every_row_once(cast):
    AuditEntry.objects.bulk_create(cast.first.audit_entry("counted") for _ in range(150))
    client, url = cast.client(cast.researcher), reverse("audit", args=[cast.project.pk])
    newer = client.post(url, {"action": "counted"}).context
    older = client.post(url, {"action": "counted", "before": newer["older"]}).context
    ids = [line.id for line in newer["lines"] + older["lines"]]
    assert (len(ids), len(set(ids)), older["older"]) == (150, 150, None)
