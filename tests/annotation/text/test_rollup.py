"""The cases in rollup_cases.json, which the editor's script must pass too."""

import pytest
from msgspec.structs import replace

from annotation.agreement.ratings import PRESENT, ratings_of
from annotation.text.markup import Markup
from annotation.text.rollup import RollUp
from tests.annotation.agreement.studies import item
from tests.annotation.text.rollup_cases import CASES, SCHEME


def markup_of(case):
    return replace(Markup.from_json(CASES[case]["markup"]), reviewed=SCHEME.reviewable_ids())


@pytest.mark.parametrize("case", CASES)
def test_spans_give_their_item_these_labels(case):
    presence = RollUp(SCHEME).presence(markup_of(case))
    assert [label for label, is_present in presence.items() if is_present] == CASES[case]["gives"]


@pytest.mark.parametrize("case", CASES)
def test_agreement_counts_the_same_labels(case):
    rated = item(1, "fever", "fever")
    rater = next(iter(rated.work))
    rated.work[rater] = markup_of(case)
    ratings = ratings_of(SCHEME, [rated], list(rated.work))
    codes = zip(ratings.targets, ratings.codes[:, 0, 0], strict=True)
    assert [target.id for target, code in codes if code == PRESENT] == CASES[case]["gives"]
