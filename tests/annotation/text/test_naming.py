from annotation.text.attribute_values import axis_of
from annotation.text.markup import Markup, Span
from annotation.text.names import GrowingScheme, Names
from annotation.text.scheme import Label, Question, Scheme


def span(label, **attributes):
    return Markup((Span("T1", label, ((0, 1),), attributes),))


def test_a_renamed_label_is_found_by_its_new_name_and_its_old_id_is_not_reused():
    growing = GrowingScheme(Scheme((Label("Pain", "Chest pain"),)))
    assert [growing.to_ids(span(name)).spans[0].label for name in ("chest_pain", "Pain")] == [
        "Pain",
        "Pain_2",
    ]
    assert growing.additions() == ["Added the label Pain."]


def test_a_merged_label_is_exported_as_the_one_that_it_joined():
    scheme = Scheme((Label("a", "Ache", merged_into="p"), Label("p", "Pain")))
    assert Names(scheme).to_names(span("a")) == span("Pain")


def test_an_attribute_means_negated_only_where_its_value_does():
    growing = GrowingScheme(Scheme())
    for value in ("affirmed", "negated"):
        growing.to_ids(span("A", isNegated="yes", Negation=value))
    switch, valued = growing.scheme.attributes
    assert (switch.meaning, valued.meaning) == ("negated", None)
    assert [axis_of(valued, value) for value in valued.values] == [None, "negated"]


def test_a_new_question_takes_its_kind_and_answers_from_the_data():
    growing = GrowingScheme(Scheme())
    for stage, symptoms in (("T10", ("a", "b")), ("T2", ()), ("t2", ("a",))):
        growing.to_ids(Markup(answers={"stage": (stage,), "seen": ("no",), "symptoms": symptoms}))
    assert growing.scheme.questions == (
        Question("stage", "stage", "one_of", ("T2", "T10")),
        Question("seen", "seen"),
        Question("symptoms", "symptoms", "several_of", ("a", "b")),
    )
