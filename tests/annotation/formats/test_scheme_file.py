import pytest

from annotation.errors import UserError
from annotation.formats.schemes.scheme_file import read_scheme_file, write_scheme_file
from annotation.text.scheme import Label, Scheme
from tests.annotation.formats.scheme_samples import TYPED


def test_a_file_as_a_person_types_it_is_understood_and_written_back():
    scheme, guideline, lexicon = read = read_scheme_file(TYPED)
    assert [(label.parent, label.coarse) for label in scheme.labels] == [
        ("", True),
        *[("Support", False)] * 2,
    ]
    assert (scheme.labels[2].key, scheme.labels[2].unless) == ("1", ("Negated",))
    assert scheme.attributes[0].meaning == "negated"
    assert (scheme.questions[1].answers, scheme.questions[1].required) == (("no", "01", "1.10"), False)
    assert (list(guideline.passages), lexicon.terms[0].target) == (["Network"], "Network")
    assert read_scheme_file(write_scheme_file(*read)) == read


def test_reading_onto_a_scheme_keeps_its_ids_and_its_other_parts():
    own = Scheme((Label("first-name", "Network"), Label("Emotional", "Renamed since")))
    scheme, guideline, _ = read_scheme_file(TYPED, own)
    assert {label.name: label.id for label in scheme.labels} == {
        "Network": "first-name",
        "Renamed since": "Emotional",
        "Support": "Support",
        "Emotional": "Emotional_2",
    }
    assert list(guideline.passages) == ["first-name"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("labels: [A\nquestions: B", "line 2"),
        ("labels: [A]\nquestions: [A]", "“A” twice"),
        ("labels: [A]\nlabels: [B]", "repeats a key"),
        ("lables: [A]", "lables"),
        ("attributes: [{name: X, on: Nothing}]", "“Nothing”"),
        ("labels: &a [A]\nquestions: *a", "aliases"),
        ("labels: " + "[" * 5000, "not valid YAML"),
    ],
    ids=range(7),
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(UserError, match=cause):
        read_scheme_file(text)
