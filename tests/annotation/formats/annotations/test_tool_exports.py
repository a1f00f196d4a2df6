"""What other tools' exports leave unsaid: their unit of counting, their text, and what is finished."""

import json

import pytest

from annotation.errors import UserError
from tests.annotation.formats.annotations.samples import inception
from tests.annotation.formats.reading import causes, documents_in, notes_in, quoted


def lines(*records, end="\n"):
    return {"a.jsonl": end.join(map(json.dumps, records))}


def example(text, start, end):
    return {"text": text, "label": [[start, end, "Finding"]]}


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Well.\r\nSeen.\r\nHas cough now.", 16),
        ("Well.\r\nSeen.\r\nHas cough now.", 18),
        ("Cafe\u0301 👍🏽\r\nHas cough now.", 11),
    ],
)
def test_doccano_spans_land_on_their_words_however_it_counted(text, start):
    (document,), report = documents_in(lines(example(text, start, start + 5)))
    assert (quoted(document), causes(report)) == ([("Finding", "cough")], [])


def test_the_rest_of_a_doccano_export_settles_an_example_that_fits_both_ways():
    either = example("a\r\nb\r\nc\r\nno MI PE", 9, 11)
    (first, _), report = documents_in(lines(either, example("Well.\r\nHas cough now.", 10, 15)))
    assert (quoted(first), causes(report)) == ([("Finding", "MI")], [])
    assert "two ways of counting" in causes(documents_in(lines(either))[1])[0][1]


def test_an_old_doccano_export_is_refused_for_its_numbered_labels():
    old = {"text": "Has cough.", "annotations": [{"label": 2, "start_offset": 4, "end_offset": 9}]}
    documents, report = documents_in(lines(old))
    assert not documents
    assert "old doccano export" in causes(report)[0][1]


def task(data, *marks):
    """Each mark is (the tag's name, the field that it shows, the words)."""
    places = ((tag, data[field].index(words), words) for tag, field, words in marks)
    result = [
        {"to_name": tag, "value": {"start": at, "end": at + len(words), "text": words, "labels": ["F"]}}
        for tag, at, words in places
    ]
    return {"a.json": json.dumps([{"id": 1, "data": data, "annotations": [{"result": result}]}])}


@pytest.mark.parametrize(
    "marks",
    [
        [],
        [("impression", "impression", "Pneumonia")],
        [("t2", "impression", "Pneumonia"), ("t1", "findings", "effusion")],
    ],
)
def test_a_tasks_text_does_not_depend_on_where_it_was_marked(marks):
    data = {"findings": "Small effusion.", "ward": "B", "impression": "Pneumonia is likely."}
    (document,), _ = documents_in(task(data, *marks))
    assert document.note.text == "Small effusion.\n\nPneumonia is likely."
    assert quoted(document) == [("F", words) for _, _, words in marks]


def test_marks_beside_a_tasks_main_text_get_a_note_of_their_own():
    data = {"text": "Has cough.", "title": "Chest pain"}
    documents, _ = documents_in(task(data, ("title", "title", "pain"), ("text", "text", "cough")))
    assert [(each.note.note_id, each.note.text, quoted(each)) for each in documents] == [
        ("1", "Has cough.", [("F", "cough")]),
        ("1/title", "Chest pain", [("F", "pain")]),
    ]


def test_a_text_field_need_not_have_its_tags_name():
    (document,), _ = documents_in(task({"ward": "B", "r_TEXT": "cough"}, ("text", "r_TEXT", "cough")))
    assert (document.note.text, document.note.columns) == ("cough", {"ward": "B"})


@pytest.mark.parametrize(
    "link",
    [
        "/data/upload/3/a.txt",
        "s3://notes/a",
        "/data/local-files/?d=my notes/a.txt",
        "/mnt/my notes/a.txt",
        r"\\server\my notes\a.txt",
        "notes/a.PDF",
    ],
)
def test_a_link_to_a_text_is_no_note(link):
    documents, report = documents_in(task({"text": link}))
    assert not documents
    assert "only a link" in causes(report)[0][1]


def test_a_task_with_only_ids_left_is_no_note():
    documents, report = documents_in(task({"enc_id": "1-Enc", "anon_id": "Anon-1"}))
    assert not documents
    assert "no note text" in causes(report)[0][1]


@pytest.mark.parametrize(("curation", "gold"), [("CURATION_IN_PROGRESS", []), ("CURATION_FINISHED", [""])])
def test_only_finished_inception_work_comes_in(curation, gold):
    documents, report = documents_in(inception(curation))
    assert [each.annotator for each in documents if each.annotated] == ["done", *gold]
    assert report.left_out_count == 3 - len(gold)


@pytest.mark.parametrize("wrapper", ["documents", "PubTator3"])
@pytest.mark.parametrize("offset", [4, 7], ids=["from the passage", "from the document"])
def test_bioc_offsets_count_from_the_passage_or_the_document(wrapper, offset):
    empty = {"infons": {}, "sentences": [], "relations": [], "annotations": []}
    mark = {
        "id": "1",
        "infons": {"type": "F"},
        "text": "cough",
        "locations": [{"offset": offset, "length": 5}],
    }
    passages = [
        empty | {"offset": 0, "text": "A."},
        empty | {"offset": 3, "text": "Has cough.", "annotations": [mark]},
    ]
    (document,), _ = documents_in(
        {"a.json": json.dumps({wrapper: [empty | {"id": "1", "passages": passages}]})}
    )
    assert quoted(document) == [("F", "cough")]


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        ("MEDIC:D1|MEDIC:215600", [("MEDIC", "D1"), ("MEDIC", "215600")]),
        ("OMIM:215600+D003371", [("OMIM", "215600"), ("MESH", "D003371")]),
        ("672;675", [("identifier", "672"), ("identifier", "675")]),
        ("c|SUB|C|677|T", [("identifier", "c|SUB|C|677|T")]),
        ("-1", []),
        ("", []),
    ],
)
def test_pubtator_codes_are_normalisations(cell, codes):
    (document,), report = documents_in(
        {"a.txt": f"7|t|A case.\r\n7|a|Has cough.\r\n7\t12\t17\tcough\tF\t{cell}"}
    )
    assert (document.note.text, quoted(document)) == ("A case. Has cough.", [("F", "cough")])
    assert [(code.resource, code.entry) for code in document.markup.normalisations] == codes
    assert causes(report) == []


def test_pubtator_lines_that_cannot_be_placed_are_listed():
    content = "7|t|Cough.\n7|a|\n7\t0\t5\tFever\tF\n7\t0\t5\n8\t0\t5\tCough\tF\n7\tCID\tD1\tD2\n"
    (document,), report = documents_in({"a.pubtator": content})
    assert sorted(line for line, _ in causes(report)) == [3, 4, 5]
    assert (document.markup.spans, document.markup.comment) == ((), "CID: D1 D2")


def test_json_lines_can_end_in_a_lone_carriage_return():
    notes, report = notes_in(lines({"id": "1", "text": "Café"}, {"id": "2", "text": "B"}, end="\r"))
    assert ([note.text for note in notes], causes(report)) == (["Café", "B"], [])


def test_a_json_line_is_listed_with_its_true_cause():
    deep = b'{"id": "2", "text": "B", "x": ' + b"[" * 50_000 + b"]" * 50_000 + b"}\n"
    _, report = notes_in({"a.jsonl": b'{"id": "1", "text": "A"}\n' + deep + b'{"id": "3", "text": "\xe9"}'})
    assert [(line, "nested" in cause, "UTF-8" in cause) for line, cause in causes(report)] == [
        (2, True, False),
        (3, False, True),
    ]
    for read in (notes_in, documents_in):
        with pytest.raises(UserError, match=r"line 1: .* nested"):
            read({"a.jsonl": deep})
