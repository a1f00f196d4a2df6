from msgspec.structs import replace

from annotation.agreement.differences import reconcile
from annotation.text.markup import Event, Normalisation, Relation
from annotation.text.scheme import RelationType, Scheme
from tests.marked import marked

EVERYTHING = ("Sign", "Symptom", "Drug", "near", "urgent")


def party(source, reviewed=EVERYTHING, **fields):
    return marked(source, reviewed=reviewed, **fields)[1]


def differences(text, *parties, symmetric=False):
    compared = reconcile(
        parties, text, Scheme(relations=(RelationType("near", "near", symmetric=symmetric),))
    )
    return [(*one.kinds, [option.parties for option in one.options]) for one in compared.differences]


def test_three_people_are_grouped_by_what_they_hold():
    sources = ["[chest pain](Sign) x", "chest [pain](Sign) x", "chest [pain](Sign) [x](Drug)"]
    assert differences("chest pain x", *map(party, sources)) == [
        ("boundary", [(0,), (1, 2)]),
        ("missed", [(0, 1), (2,)]),
    ]


def test_someone_who_was_not_asked_has_no_say():
    narrow = party("fever [aspirin](Drug)", reviewed=("Drug",))
    whole = party("[fever](Sign) [aspirin](Drug)", answers={"urgent": ("no",)})
    assert differences("fever aspirin", narrow, whole) == []
    agreed = reconcile([narrow, whole], "fever aspirin", Scheme()).agreed
    assert (len(agreed.spans), agreed.answers) == (2, {"urgent": ("no",)})


def test_a_relation_is_agreed_though_one_of_its_ends_is_not():
    link = (Relation("R1", "near", "T1", "T2"),)
    parties = [party(source, relations=link) for source in ("[a b](Sign) [c](Drug)", "a [b](Sign) [c](Drug)")]
    assert differences("a b c", *parties) == [("boundary", [(0,), (1,)])]
    assert len(reconcile(parties, "a b c", Scheme()).agreed.relations) == 1


def test_direction_matters_unless_a_relation_is_symmetric():
    ways = [("T1", "T2"), ("T2", "T1")]
    parties = [party("[a](Sign) [b](Sign)", relations=(Relation("R1", "near", *way),)) for way in ways]
    assert differences("a b", *parties) == [("relation", [(0,), (1,)])]
    assert differences("a b", *parties, symmetric=True) == []


def test_events_and_codes_are_compared_part_by_part():
    event = Event("E7", "Sign", "T1", (("Cause", "T2"),), {"negated": "yes"})
    code = (Normalisation("N1", "T2", "RxNorm", "1191"),)
    full = party("[a](Sign) [b](Drug)", events=(event,), normalisations=code)
    bare = replace(full, events=(Event("E1", "Sign", "T1"),))
    assert [kind for kind, _ in differences("a b", full, bare)] == ["attribute", "relation"]
    agreed = reconcile([full, full], "a b", Scheme()).agreed
    assert (agreed.events[0].arguments, agreed.events[0].attributes) == (event.arguments, event.attributes)
    assert agreed.normalisations[0].target == "T2"
