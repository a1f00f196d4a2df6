import json

import pytest

from annotation.errors import UserError
from tests.annotation.formats.annotations.samples import (
    SAMPLES,
    XMI,
    doccano,
    label_studio,
)
from tests.annotation.formats.reading import causes, documents_in, quoted

BOTH = [("Finding", "fever"), ("Drug", "aspirin")]


def links(document):
    labels = {span.id: span.label for span in document.markup.spans}
    return [(labels[link.source], link.label, labels[link.target]) for link in document.markup.relations]


@pytest.mark.parametrize("shift", [0, -1], ids=["marked in the editor", "uploaded in code points"])
def test_doccano_spans_land_on_their_words_after_an_emoji(shift):
    (document,), _ = documents_in(doccano(shift))
    assert (quoted(document), links(document)) == (BOTH, [("Drug", "treats", "Finding")])
    assert (document.note.patient_id, document.weak_id) == ("007", True)


@pytest.mark.parametrize("shift", [0, -1], ids=["older export", "newer export"])
def test_label_studio_keeps_each_persons_regions_choices_and_relations(shift):
    (first, second, unread), _ = documents_in(label_studio(shift))
    assert (quoted(first), links(first)) == (BOTH, [("Drug", "treats", "Finding")])
    assert (first.markup.spans[0].attributes, first.markup.answers) == (
        {"status": "absent"},
        {"urgent": ("no",)},
    )
    assert (first.note.note_id, second.annotator, second.annotated, unread.annotated) == (
        "n1",
        "2",
        True,
        False,
    )


def test_cas_layers_are_read_without_their_type_system():
    (own, curated), _ = documents_in(
        {"annotation/n1.txt/nurse.xmi": XMI, "curation/n1.txt/CURATION_USER.xmi": XMI}
    )
    assert (quoted(own), links(own)) == (BOTH, [("Drug", "treats", "Finding")])
    assert (own.markup.spans[0].attributes, own.markup.normalisations[0].entry) == (
        {"negated": "yes"},
        "1191",
    )
    assert (own.note.note_id, own.annotator, curated.curated) == ("n1", "nurse", True)


def test_ehost_spans_slots_and_relations_are_read_from_a_project():
    (document,), report = documents_in(SAMPLES["ehost"])
    assert (quoted(document), links(document)) == (BOTH, [("Drug", "treats", "Finding")])
    assert document.markup.spans[0].attributes == {"status": "absent"}
    assert [line for line, _ in causes(report)] == [4]


def test_medtator_tags_links_and_document_tags_are_read_though_xml_folds_crlf():
    (document,), _ = documents_in(SAMPLES["medtator"])
    assert (quoted(document), links(document)) == (BOTH, [("Drug", "treats", "Finding")])
    assert (document.note.note_id, document.annotator) == ("n1", "B")
    assert document.markup.answers == {"Document tags": ("URGENT",)}


@pytest.mark.parametrize(("second", "fever"), [(5, 10), (6, 12)], ids=["characters", "bytes"])
def test_bioc_passages_are_placed_whichever_unit_their_offsets_count(second, fever):
    xml = f"""<!DOCTYPE collection SYSTEM "BioC.dtd"><collection><document><id>n1</id>
    <passage><offset>0</offset><text>Café</text></passage>
    <passage><offset>{second}</offset><text>39°C fever!</text>
    <annotation id="1"><infon key="type">Finding</infon>
    <location offset="{fever}" length="5"/><text>fever</text></annotation>
    </passage></document></collection>"""
    (document,), _ = documents_in({"a.xml": xml})
    assert quoted(document) == [("Finding", "fever")]


def test_a_bioc_relation_links_the_spans_of_its_own_passage_when_ids_repeat():
    def passage(offset, first, second):
        spans = [
            {
                "id": str(n),
                "infons": {"type": label},
                "text": "x",
                "locations": [{"offset": offset + n, "length": 1}],
            }
            for n, label in enumerate((first, second))
        ]
        link = {"id": "R1", "infons": {"type": "r"}, "nodes": [{"refid": n, "role": ""} for n in "01"]}
        return {
            "offset": offset,
            "infons": {},
            "text": "xx",
            "sentences": [],
            "annotations": spans,
            "relations": [link],
        }

    note = {
        "id": "n",
        "infons": {},
        "relations": [],
        "passages": [passage(0, "A", "B"), passage(3, "C", "D")],
    }
    (document,), _ = documents_in({"a.json": json.dumps({"documents": [note]})})
    assert links(document) == [("A", "r", "B"), ("C", "r", "D")]


@pytest.mark.parametrize("root", ["collection", "TASK"])
def test_xml_entities_are_refused_unread(root, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("hidden")
    xml = f'<!DOCTYPE {root} [<!ENTITY x SYSTEM "{secret.as_uri()}">]><{root}><TEXT>&x;</TEXT></{root}>'
    with pytest.raises(UserError, match="entities"):
        documents_in({"a.xml": xml})
