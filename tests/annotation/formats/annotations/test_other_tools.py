import json

import pytest

from annotation.errors import UserError
from tests.annotation.formats.reading import causes, documents_in, quoted

# In UTF-16 units "fever" is at 6 to 11, and "aspirin" at 18 to 25.
TEXT = "😀 No fever after aspirin."
BOTH = [("Finding", "fever"), ("Drug", "aspirin")]


def links(document):
    labels = {span.id: span.label for span in document.markup.spans}
    return [(labels[link.source], link.label, labels[link.target]) for link in document.markup.relations]


def doccano(shift):
    entities = [
        {"id": 7, "label": "Finding", "start_offset": 6 + shift, "end_offset": 11 + shift},
        {"id": 8, "label": "Drug", "start_offset": 18 + shift, "end_offset": 25 + shift},
    ]
    relations = [{"id": 1, "from_id": 8, "to_id": 7, "type": "treats"}]
    line = {"id": 3, "text": TEXT, "MRN": "007", "entities": entities, "relations": relations, "Comments": []}
    return {"all.jsonl": json.dumps(line)}


@pytest.mark.parametrize("shift", [0, -1], ids=["marked in the editor", "uploaded in code points"])
def test_doccano_spans_land_on_their_words_after_an_emoji(shift):
    (document,), _ = documents_in(doccano(shift))
    assert (quoted(document), links(document)) == (BOTH, [("Drug", "treats", "Finding")])
    assert (document.note.patient_id, document.weak_id) == ("007", True)


def label_studio(shift):
    def region(id, start, end, quote, **value):
        place = {"start": start + shift, "end": end + shift, "text": quote}
        return {
            "id": id,
            "type": next(iter(value)),
            "from_name": "status",
            "to_name": "body",
            "value": place | value,
        }

    result = [
        region("a", 6, 11, "fever", labels=["Finding"]),
        region("a", 6, 11, "fever", choices=["absent"]),
        region("b", 18, 25, "aspirin", labels=["Drug"]),
        {"type": "relation", "from_id": "a", "to_id": "b", "direction": "left", "labels": ["treats"]},
        {"type": "choices", "from_name": "urgent", "value": {"choices": ["no"]}},
    ]
    work = [{"completed_by": 1, "result": result}, {"completed_by": 2, "result": []}, {"was_cancelled": True}]
    tasks = [
        {"id": 1, "data": {"body": TEXT, "note_id": "n1"}, "annotations": work},
        {"id": 2, "data": {"text": "x"}},
    ]
    return {"export.json": json.dumps(tasks)}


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


XMI = f"""<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore"
      xmlns:custom="http:///webanno/custom.ecore"
      xmlns:seg="http:///de/tudarmstadt/ukp/dkpro/core/api/segmentation/type.ecore" xmi:version="2.0">
    <cas:NULL xmi:id="0"/><seg:Token xmi:id="2" sofa="1" begin="3" end="5"/>
    <custom:Span xmi:id="3" sofa="1" begin="6" end="11" label="Finding" negated="true" past="false"/>
    <custom:Drug xmi:id="4" sofa="1" begin="18" end="25" identifier="1191"/>
    <custom:Link xmi:id="5" sofa="1" begin="6" end="11" Governor="4" Dependent="3" label="treats"/>
    <cas:Sofa xmi:id="1" sofaNum="1" sofaID="_InitialView" mimeType="text" sofaString="{TEXT}"/>
    <cas:View sofa="1" members="2 3 4 5"/></xmi:XMI>"""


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


KNOWTATOR = """<annotations textSource="n1.txt">
    <annotation><mention id="a"/><span start="6" end="11"/><spannedText>fever</spannedText></annotation>
    <annotation><mention id="b"/><span start="18" end="25"/><spannedText>aspirin</spannedText></annotation>
    <annotation><mention id="c"/><span start="3" end="5"/><spannedText>cough</spannedText></annotation>
    <classMention id="a"><hasSlotMention id="s"/><mentionClass id="Finding"/></classMention>
    <classMention id="b"><hasSlotMention id="r"/><mentionClass id="Drug"/></classMention>
    <classMention id="c"><mentionClass id="Finding"/></classMention>
    <stringSlotMention id="s"><mentionSlot id="status"/><stringSlotMentionValue value="absent"/>
    </stringSlotMention>
    <complexSlotMention id="r"><mentionSlot id="treats"/><complexSlotMentionValue value="a"/>
    </complexSlotMention></annotations>"""


def test_ehost_spans_slots_and_relations_are_read_from_a_project():
    (document,), report = documents_in(SAMPLES["ehost"])
    assert (quoted(document), links(document)) == (BOTH, [("Drug", "treats", "Finding")])
    assert document.markup.spans[0].attributes == {"status": "absent"}
    assert [line for line, _ in causes(report)] == [4]


MEDTATOR = """<TASK><TEXT><![CDATA[No\r\nfever after\r\naspirin.]]></TEXT><TAGS>
    <Finding spans="4~9" text="Fever" id="F0" comment="NA"/><Drug spans="17~24" text="aspirin" id="D0"/>
    <treats id="L0" toID="F0" toText="fever" fromID="D0" fromText="aspirin"/>
    <URGENT id="U0" spans="-1~-1" text=""/></TAGS></TASK>"""
SAMPLES = {
    "doccano": doccano(0),
    "label-studio": label_studio(0),
    "xmi": {"n1.xmi": XMI},
    "ehost": {"p/corpus/n1.txt": TEXT, "p/saved/n1.txt.knowtator.xml": KNOWTATOR},
    "medtator": {"B_n1.txt.xml": MEDTATOR},
    "pubtator": {
        "a.txt": "1|t|Fever.\n1|a|No rash.\n1\t10\t14\trash\tFinding\tMESH:D005076\n1\tCID\tD1\tD2\n"
    },
}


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
