import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.formats.schemes.scheme_file import read_scheme_file, write_scheme_file
from annotation.gold.actions import freeze_gold_set
from annotation.gold.selection import FreezeOptions
from annotation.models import Resolution, Submission
from annotation.scheme.starters import load_starter, starters
from annotation.text import scheme_editing as editing
from annotation.text.markup import Markup, Span
from annotation.text.matching import Matcher
from annotation.text.rollup import RollUp
from annotation.text.scheme import Attribute, Label, Scheme
from tests.annotated import annotate
from tests.annotation.batches.working import batch_of, do_all, notes_of, reloaded, url
from tests.cast import SCHEME, Cast
from tests.marked import marked

LABEL = {"counts": "usual", "patient_rule": "any"}


@pytest.fixture
def post(cast):
    client = cast.client(cast.researcher)

    def send(name, /, *arguments, query="", **data):
        reply = client.post(url(cast, name, *arguments) + query, data, follow=True)
        reloaded(cast)
        return reply.text

    return send


def labels_of(cast):
    return RollUp(cast.project.scheme).presence(Resolution.objects.get().markup)


def test_an_indented_list_becomes_coarse_and_fine_labels():
    scheme = editing.with_labels(Scheme(), "Finding\r\n\t- Symptom\r\n\r\n\t- Sign\r\nDrug")
    assert [(label.name, label.parent, label.coarse, label.key) for label in scheme.labels] == [
        ("Finding", "", True, ""),
        ("Symptom", "Finding", False, "1"),
        ("Sign", "Finding", False, "2"),
        ("Drug", "", False, "3"),
    ]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"name": " symptom "}, "already a label named"),
        ({"name": "Urgent"}, "already a question named"),
        ({"name": "Test", "key": "N"}, "already belongs to"),
    ],
)
def test_names_and_keys_cannot_clash(cast, post, typed, complaint):
    assert complaint in post("scheme_part", "label", **LABEL, **typed)
    assert cast.project.scheme == SCHEME


def test_the_preview_shows_the_rule_and_saves_nothing(cast, post):
    shown = post("scheme_part", "label", name="<b>Rash", parent="Finding", preview="1", **LABEL)
    assert "“&lt;b&gt;Rash” and “Finding”, unless it is marked “negated”" in shown
    assert cast.project.scheme == SCHEME


def test_a_stale_tab_cannot_overwrite_the_scheme(cast, post):
    post("scheme_part", "label", name="Test", based_on=1, **LABEL)
    assert "changed since you opened it" in post("scheme_part", "label", name="Dose", based_on=1, **LABEL)


def test_renaming_merging_and_retiring_lose_nothing_and_leave_gold_alone(cast, post):
    annotate(cast, "[Rash](Sign) on [aspirin](Drug).", "[Rash](Sign) on [aspirin](Drug).")
    gold = freeze_gold_set(by=cast.researcher, options=FreezeOptions("v1"))
    stored = (list(Submission.objects.values_list("body")), gold.items.get().body)

    post("scheme_part", "label", query="?id=Symptom", name="Complaint", parent="Finding", **LABEL)
    post("merge_label", id="Sign", into="Symptom")
    post("retire_part", id="Drug")

    assert [label.name for label in cast.project.scheme.markable_labels()] == ["Complaint"]
    assert labels_of(cast) == {"Finding": True, "Symptom": True, "Drug": True}
    gold.refresh_from_db()
    assert (list(Submission.objects.values_list("body")), gold.items.get().body) == stored
    assert gold.scheme_version.scheme == SCHEME
    post("restore_part", id="Sign")
    assert labels_of(cast)["Symptom"] is False


def test_a_label_added_later_is_unreviewed_and_not_absent(cast, post):
    annotate(cast, "Well.", "Well.")
    assert "top-up" in post("scheme_part", "label", name="Test", **LABEL)
    assert "Test" not in labels_of(cast)


def test_a_split_label_keeps_its_meaning_and_its_parts_are_unreviewed(cast, post):
    annotate(cast, "[Cough](Symptom).", "[Cough](Symptom).")
    post("split_label", id="Symptom", names="Pain\nOther symptom")
    assert labels_of(cast) == {"Finding": True, "Symptom": True, "Sign": False, "Drug": False}
    assert "Pain" in cast.project.scheme.relations[0].between[0][1]


def test_only_what_was_never_used_can_be_deleted_and_its_id_is_not_reused(cast, post):
    post("scheme_part", "label", name="Fièvre", **LABEL)
    annotate(cast, "Well.", "Well.")
    assert "retired but not deleted" in post("delete_part", id="Fièvre")
    post("scheme_part", "label", name="Typo", **LABEL)
    post("delete_part", id="Typo")
    post("scheme_part", "label", name="Typo", **LABEL)
    assert cast.project.scheme.labels[-1].id == "Typo_2"


def test_an_answer_that_work_relies_on_cannot_be_dropped(cast, post):
    batch_of(cast, notes_of(cast, 1))
    do_all(cast, cast.first, Markup(answers={"urgent": ("no",)}))
    edit = {"query": "?id=urgent", "name": "urgent", "kind": "one_of"}
    assert "“no” must stay" in post("scheme_part", "question", answers="yes\nmaybe", **edit)
    post("scheme_part", "question", answers="yes\nno\nmaybe", **edit)
    assert cast.project.scheme.questions[0].answers == ("yes", "no", "maybe")


def test_a_label_can_roll_up_even_when_negated(cast, post):
    negated = marked("No [cough](Symptom negated).", reviewed=SCHEME.reviewable_ids())[1]
    assert RollUp(cast.project.scheme).presence(negated)["Finding"] is False
    edit = {"name": "Symptom", "parent": "Finding", "counts": "chosen", "patient_rule": "any"}
    post("scheme_part", "label", query="?id=Symptom", **edit)
    assert RollUp(cast.project.scheme).presence(negated)["Finding"] is True


@pytest.mark.parametrize(
    ("attributes", "counts"),
    [({"Assertion": "Negated"}, False), ({"Assertion": "Present"}, True), ({"Negation": "true"}, False)],
)
def test_negation_said_by_an_attributes_value_stops_roll_up(attributes, counts):
    valued = (
        Attribute("Assertion", "Assertion", ("Present", "Negated")),
        Attribute("Negation", "Negation", ("true", "false")),
    )
    markup = Markup((Span("T1", "Drug", ((0, 1),), attributes),), reviewed=("Drug",))
    assert RollUp(Scheme(SCHEME.labels, valued)).presence(markup) == {"Drug": counts}


@pytest.mark.parametrize(
    ("name", "meaning", "unless", "counting", "stopped"),
    [
        ("Assertion", "negated", None, ["Present", "Possible"], ["Negated", "Denied"]),
        ("Polarity", "negated", None, ["Affirmed", "not_negated"], ["-1"]),
        ("Negated", "negated", None, ["No"], ["Yes"]),
        ("Experiencer", "other_person", None, ["Patient"], ["Mother", "Other"]),
        ("Time", None, ("Time",), ["Current"], ["Past"]),
        ("Past", None, ("Past",), ["no"], ["yes"]),
    ],
)
def test_a_value_that_affirms_a_span_never_stops_roll_up(name, meaning, unless, counting, stopped):
    attribute = Attribute(name, name, (*counting, *stopped), meaning=meaning)
    roll_up = RollUp(Scheme((Label("Drug", "Drug", unless=unless),), (attribute,)))
    for value in attribute.values:
        markup = Markup((Span("T1", "Drug", ((0, 1),), {name: value}),), reviewed=("Drug",))
        assert roll_up.presence(markup) == {"Drug": value in counting}


def test_attributes_and_relations_are_added_by_form(cast, post):
    post("scheme_part", "attribute", name="Family history", meaning="by name", key="F", labels=["Sign"])
    post("scheme_part", "relation", name="causes", sources=["Drug"])
    attribute, relation = cast.project.scheme.attributes[-1], cast.project.scheme.relations[-1]
    assert (attribute.meaning, attribute.key, attribute.labels) == ("other_person", "f", ("Sign",))
    assert relation.between == ((("Drug",), ()),)


def test_two_hospitals_share_a_scheme_guideline_and_lexicon(cast, post):
    post("scheme_import", starter="social-support")
    exported = cast.client(cast.researcher).get(url(cast, "scheme_export")).content
    other = Cast("Other hospital", Scheme())
    other.client(other.researcher).post(
        url(other, "scheme_import"), {"file": SimpleUploadedFile("s.yaml", exported)}
    )
    theirs = reloaded(other)
    assert write_scheme_file(theirs.scheme, theirs.guideline, theirs.lexicon) == exported.decode()
    assert theirs.lexicon.terms
    assert [label.name for label in theirs.scheme.labels if label.key == "1"] == ["Symptom"]


def test_a_broken_scheme_file_changes_nothing(cast, post):
    assert "not valid YAML" in post("scheme_import", file=SimpleUploadedFile("s.yaml", b"labels: [a"))
    assert cast.project.scheme_versions.count() == 1


@pytest.mark.parametrize("starter", starters(), ids=lambda starter: starter.slug)
def test_every_starter_has_a_passage_for_all_it_asks_and_survives_export(starter):
    file = load_starter(starter.slug)
    assert set(file.scheme.reviewable_ids()) == set(file.guideline.passages)
    assert read_scheme_file(write_scheme_file(*file)) == file


def test_the_social_support_lexicon_tells_lack_from_presence():
    matcher = Matcher(load_starter("social-support").lexicon)
    hits = matcher.find("Has no close friends. Provided emotional support. Son brings meals.")
    assert [hit.target for hit in hits] == ["No social network", "Instrumental support"]
