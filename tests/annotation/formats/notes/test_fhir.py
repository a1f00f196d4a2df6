import base64
import datetime
import io
import json

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.annotation.formats.reading import notes_in


def inline(text, media="text/plain"):
    return {"contentType": media, "data": base64.b64encode(text.encode()).decode()}


def link(id, media="text/plain"):
    return {"contentType": media, "url": f"Binary/{id}"}


def binary(id, text, media="text/plain"):
    return {"resourceType": "Binary", "id": id, **inline(text, media)}


def document(id, *attachments, patient="Patient/p1", **more):
    content = [{"attachment": each} for each in attachments or [inline(f"Note {id}.")]]
    own = {"resourceType": "DocumentReference", "id": id, "status": "current", "content": content}
    return own | {"subject": {"reference": patient}} | more


def diagnostic(id, text, **more):
    own = {"resourceType": "DiagnosticReport", "id": id, "status": "final", "presentedForm": [inline(text)]}
    return own | {"subject": {"reference": "Patient/p1"}} | more


def bundle(*resources, **with_urls):
    entries = [{"resource": resource} for resource in resources]
    entries += [{"fullUrl": f"urn:uuid:{url}", "resource": each} for url, each in with_urls.items()]
    return {"resourceType": "Bundle", "entry": entries}


def read(*resources):
    notes, report = notes_in({"a.ndjson": "\n".join(map(json.dumps, resources))})
    return {note.note_id: note for note in notes}, {entry.note_id: entry.cause for entry in report.examples}


def replacing(target, code="replaces"):
    return [{"code": code, "target": target}]


def test_every_part_comes_in_whether_inline_or_linked():
    parts = (inline("One."), link("b"), inline("Three.", "text/plain; charset=utf-8"))
    notes, listed = read(document("d", *parts), binary("b", "Two."))
    assert (notes["d"].text, listed) == ("One.\n\nTwo.\n\nThree.", {})


def test_a_note_with_a_missing_part_is_left_out():
    notes, listed = read(document("d", link("a"), link("b")), binary("a", "One."))
    assert not notes
    assert listed["d"].startswith("Part of the text is only a link")


def test_another_format_stands_in_for_a_missing_binary():
    notes, _ = read(
        binary("b", "<p>Well.</p>", "text/html"), document("d", link("a"), link("b", "text/html"))
    )
    assert notes["d"].text == "Well."


def test_a_second_format_is_a_part_only_if_it_says_something_else():
    same = document("same", inline("No cough."), inline("<p>No cough.</p>", "text/html"))
    other = document("other", inline("No cough."), inline("<p>Mass in the lung.</p>", "text/html"))
    notes, listed = read(same, other)
    assert [note.text for note in notes.values()] == ["No cough.", "No cough.\n\nMass in the lung."]
    assert not listed


def test_a_cancelled_note_replaces_nothing():
    cancelled = document(
        "v2", docStatus="cancelled", relatesTo=replacing({"reference": "DocumentReference/v1"})
    )
    notes, listed = read(document("v1"), cancelled)
    assert (list(notes), list(listed)) == (["v1"], ["v2"])


@pytest.mark.parametrize(
    "context", [{"encounter": [{"reference": "Encounter/e"}]}, [{"reference": "Encounter/e"}]]
)
def test_a_note_filed_after_its_encounter_has_the_encounters_date(context):
    stay = {"resourceType": "Encounter", "id": "e", "period": {"start": "2012-03-04", "end": "2012-03-09"}}
    late = document("late", context=context, date="2020-01-01T09:00:00Z")
    during = document("during", context=context, date="2012-03-06T09:00:00Z")
    notes, _ = read(late, during, stay)
    assert [str(note.date) for note in notes.values()] == ["2012-03-04", "2012-03-06"]


def test_a_pdf_is_read_only_where_there_is_no_other_text():
    file = io.BytesIO()
    page = Canvas(file)
    page.drawString(50, 700, "Seen for cough.")
    page.save()
    pdf = {"contentType": "application/pdf", "data": base64.b64encode(file.getvalue()).decode()}
    notes, _ = read(document("alone", pdf), document("both", pdf, inline("Cough.")))
    assert [note.text for note in notes.values()] == ["Seen for cough.", "Cough."]


def test_bundles_that_reuse_a_binarys_id_keep_their_own_texts():
    notes, _ = read(*(bundle(document(id, link("1")), binary("1", f"Of {id}.")) for id in "ab"))
    assert [note.text for note in notes.values()] == ["Of a.", "Of b."]


@pytest.mark.parametrize(
    "subject", ["urn:uuid:u1", "Patient?identifier=mrn%7C77", "https://x.invalid/Patient/p1"]
)
def test_each_way_of_pointing_at_a_patient_gives_the_same_one(subject):
    patient = {"resourceType": "Patient", "id": "p1", "identifier": [{"system": "mrn", "value": "77"}]}
    notes, _ = read(bundle(document("a", patient=subject), document("b"), u1=patient))
    assert [note.patient_id for note in notes.values()] == ["p1", "p1"]


@pytest.mark.parametrize(
    "subjects",
    [
        ("https://a.invalid/Patient/1", "https://b.invalid/Patient/1"),
        ("Patient?identifier=north|1", "Patient?identifier=south|1"),
        ("Patient/1", "Group/1"),
    ],
)
def test_subjects_that_only_share_a_number_stay_apart(subjects):
    notes, _ = read(*(document(str(id), patient=subject) for id, subject in enumerate(subjects)))
    assert len({note.patient_id for note in notes.values()}) == 2


@pytest.mark.parametrize(
    "more",
    [
        {"context": {"period": {"start": "2012-03-04T23:00:00-05:00"}}},
        {"period": {"end": "2012-03-04"}},
        {"content": [{"attachment": inline("Well.") | {"creation": "2012-03-04"}}]},
    ],
)
def test_the_date_is_that_of_care_and_not_of_filing(more):
    notes, _ = read(document("d", date="2021-09-09T00:00:00Z", **more))
    assert notes["d"].date == datetime.date(2012, 3, 4)


@pytest.mark.parametrize(
    "relation",
    [
        replacing({"reference": "DocumentReference/old"}),
        replacing({"identifier": {"value": "9"}}, {"coding": [{"code": "replaces"}]}),
    ],
)
def test_a_replaced_note_is_left_out_though_its_successor_is_in_a_later_file(relation):
    old, new = document("old", masterIdentifier={"value": "9"}), document("new", relatesTo=relation)
    notes, report = notes_in({"a.ndjson": json.dumps(old), "b.ndjson": json.dumps(new)})
    assert [note.note_id for note in notes] == ["new"]
    assert "replaces this one" in report.examples[0].cause


def test_only_cancelled_and_replaced_notes_are_left_out_and_a_draft_is_marked():
    target = {"reference": "DocumentReference/old"}
    notes, listed = read(
        document("old", status="superseded"),
        document("wrong", status="entered-in-error", relatesTo=replacing(target)),
        document("draft", docStatus="preliminary", relatesTo=replacing(target, "appends")),
        diagnostic("off", "Not done.", status="cancelled"),
    )
    assert (list(notes), list(listed)) == (["old", "draft"], ["wrong", "off"])
    assert notes["draft"].columns == {"status": "current", "document status": "preliminary", "appends": "old"}


def test_a_report_under_both_types_is_one_note_unless_its_day_differs():
    notes, listed = read(
        document("d", inline("Clear."), date="2020-01-01T10:00:00Z"),
        diagnostic("later", "Clear.", effectiveDateTime="2021-01-01"),
        diagnostic("copy", "Clear.", effectiveDateTime="2020-01-01"),
    )
    assert (list(notes), list(listed)) == (["d", "later"], ["copy"])


def test_two_types_of_resource_can_share_an_id():
    notes, _ = read(document("1"), diagnostic("1", "Clear."))
    assert list(notes) == ["1", "DiagnosticReport/1"]
