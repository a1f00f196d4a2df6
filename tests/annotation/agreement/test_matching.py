import random

import numpy as np
from scipy.optimize import linear_sum_assignment

from annotation.agreement.matching import SpanKey, align, distinct, match_exact, match_overlapping
from annotation.text.markup import Span
from annotation.text.offsets import overlap
from tests.marked import marked


def kinds(first, second):
    text, ours = marked(first)
    return [aligned.kind for aligned in align(ours.spans, marked(second)[1].spans, text)]


def random_marks(rng):
    starts = [rng.randrange(40) for _ in range(rng.randrange(1, 14))]
    return sorted({SpanKey(((start, start + rng.randint(1, 9)),), rng.choice("AB")) for start in starts})


def test_each_difference_is_named():
    assert kinds(
        "[fever](A), [dry cough](A), [rash](A), [left arm](A), [pain](A)",
        "[fever](A), dry [cough](A), [rash](B), left [arm](B), pain",
    ) == ["same", "boundary", "label", "label and boundary", "missed"]


def test_edge_white_space_and_line_wraps_make_no_difference():
    text = "has chest\npain now"
    whole = distinct([Span("T1", "A", ((3, 15),))], text)
    wrapped = distinct([Span("T1", "A", ((4, 9), (10, 14)))], text)
    assert len(match_exact(whole, wrapped)) == 1


def test_a_duplicate_counts_once():
    assert len(distinct([Span("T1", "A", ((0, 5),)), Span("T2", "A", ((0, 5),))], "fever")) == 1


def test_one_long_span_matches_only_one_of_two_short_ones():
    assert sorted(kinds("[fever and cough]", "[fever] and [cough]")) == ["boundary", "missed"]


def test_a_span_in_the_gap_of_a_discontinuous_one_does_not_overlap_it():
    assert match_overlapping([SpanKey(((0, 4), (15, 18)), "A")], [SpanKey(((9, 14),), "A")]) == []


def test_the_overlapping_matching_is_as_large_as_the_best_assignment():
    rng = random.Random(1)
    for _ in range(400):
        ours, theirs = random_marks(rng), random_marks(rng)
        fits = np.array([[a.label == b.label and overlap(a.ranges, b.ranges) for b in theirs] for a in ours])
        pairs = match_overlapping(ours, theirs)
        assert len(pairs) == fits[linear_sum_assignment(fits, maximize=True)].sum()
        assert len({a for a, _ in pairs}) == len({b for _, b in pairs}) == len(pairs)
        assert all(fits[ours.index(a), theirs.index(b)] for a, b in pairs)
