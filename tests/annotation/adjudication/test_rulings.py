from msgspec.structs import replace

from annotation.agreement.differences import reconcile
from annotation.agreement.rulings import outcome_of
from tests.cast import SCHEME
from tests.marked import marked


def test_a_span_that_is_rejected_and_drawn_afresh_is_remembered_as_marked():
    text, first = marked("Has chest [pain](Sign)", reviewed=SCHEME.reviewable_ids())
    compared = reconcile([first, replace(first, spans=())], text, SCHEME)
    redrawn = replace(first, spans=(replace(marked("Has [chest pain](Symptom)")[1].spans[0], id="T99"),))
    assert outcome_of(compared.differences[0], compared, redrawn, text, SCHEME) == "Symptom on “chest pain”"


def test_an_agreed_span_on_the_same_words_is_not_taken_for_the_rejected_one():
    text, both = marked("Has [pain](Symptom)", reviewed=SCHEME.reviewable_ids())
    more = replace(both, spans=(*both.spans, replace(both.spans[0], id="T2", label="Drug")))
    compared = reconcile([both, more], text, SCHEME)
    assert outcome_of(compared.differences[0], compared, compared.agreed, text, SCHEME) == "Not marked"
