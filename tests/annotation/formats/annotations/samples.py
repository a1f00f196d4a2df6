"""Small exports of other annotation tools."""

import json

# In UTF-16 units "fever" is at 6 to 11, and "aspirin" at 18 to 25.
TEXT = "😀 No fever after aspirin."


def doccano(shift):
    entities = [
        {"id": 7, "label": "Finding", "start_offset": 6 + shift, "end_offset": 11 + shift},
        {"id": 8, "label": "Drug", "start_offset": 18 + shift, "end_offset": 25 + shift},
    ]
    relations = [{"id": 1, "from_id": 8, "to_id": 7, "type": "treats"}]
    line = {"id": 3, "text": TEXT, "MRN": "007", "entities": entities, "relations": relations, "Comments": []}
    return {"all.jsonl": json.dumps(line)}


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


XMI = f"""<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore"
      xmlns:custom="http:///webanno/custom.ecore"
      xmlns:seg="http:///de/tudarmstadt/ukp/dkpro/core/api/segmentation/type.ecore" xmi:version="2.0">
    <cas:NULL xmi:id="0"/><seg:Token xmi:id="2" sofa="1" begin="3" end="5"/>
    <custom:Span xmi:id="3" sofa="1" begin="6" end="11" label="Finding" negated="true" past="false"/>
    <custom:Drug xmi:id="4" sofa="1" begin="18" end="25" identifier="1191"/>
    <custom:Link xmi:id="5" sofa="1" begin="6" end="11" Governor="4" Dependent="3" label="treats"/>
    <cas:Sofa xmi:id="1" sofaNum="1" sofaID="_InitialView" mimeType="text" sofaString="{TEXT}"/>
    <cas:View sofa="1" members="2 3 4 5"/></xmi:XMI>"""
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


def inception(curation):
    states = [
        {"user": "done", "state": "FINISHED"},
        {"user": "busy", "state": "IN_PROGRESS"},
        {"user": "gave-up", "state": "FINISHED", "annotatorState": "IGNORE"},
    ]
    manifest = {
        "source_documents": [{"name": "n.txt", "state": curation}],
        "annotation_documents": [{"name": "n.txt", **state} for state in states],
    }
    files = {f"annotation/n.txt/{state['user']}.xmi": XMI for state in states}
    files |= {"curation/n.txt/CURATION_USER.xmi": XMI, "source/other.xmi": XMI}
    return files | {"exportedproject.json": json.dumps(manifest)}
