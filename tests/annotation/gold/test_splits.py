import random
from collections import Counter

import pytest

from annotation.errors import UserError
from annotation.gold.splits import SPLITS, assign_splits, parse_shares

USUAL = parse_shares("60/20/20")


@pytest.mark.parametrize(
    "written", ["60:20:20", "60%, 20%, 20%", " 60 / 20 / 20 ", "0.6/0.2/0.2", "60-20-20"]
)
def test_shares_are_read_as_people_type_them(written):
    assert parse_shares(written) == USUAL


@pytest.mark.parametrize(
    "written", ["", "80/20", "60/30/20", "0/0/0", "70/40/-10", "-60/20/20", "a/b/c", "nan/0/0"]
)
def test_shares_that_make_no_whole_are_refused(written):
    with pytest.raises(UserError, match="add up to 100"):
        parse_shares(written)


@pytest.mark.parametrize("seed", range(10))
def test_rare_labels_reach_every_split_and_the_sizes_hold(seed):
    rng = random.Random(seed)
    labels = {patient: {"common"} if patient % 2 else set() for patient in range(100)}
    for rare in "wxyz":
        for patient in rng.sample(range(100), 3):
            labels[patient].add(rare)
    dealt = assign_splits(labels, USUAL, fixed={})
    assert Counter(dealt.values()) == {"train": 60, "validation": 20, "test": 20}
    for rare in "wxyz":
        assert {dealt[patient] for patient in labels if rare in labels[patient]} == set(SPLITS)
    assert sum(dealt[patient] == "test" for patient in labels if patient % 2) == pytest.approx(10, abs=1)


def test_a_new_patient_goes_where_their_label_is_still_missing():
    labels = {patient: {"rare"} if patient < 3 else set() for patient in range(12)}
    dealt = assign_splits(labels, USUAL, fixed={0: "train", 1: "test"})
    assert dealt[2] == "validation"
    assert dealt.keys() == set(range(2, 12))


def test_a_share_of_zero_gets_nobody_and_any_other_somebody():
    labels = {patient: {"x"} for patient in range(3)}
    assert set(assign_splits(labels, parse_shares("90/0/10"), fixed={}).values()) == {"train", "test"}
    assert set(assign_splits(labels, parse_shares("80/10/10"), fixed={}).values()) == set(SPLITS)
