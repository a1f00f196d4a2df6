import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.inter_rater import aggregate_raters, cohens_kappa, fleiss_kappa

from tests.annotation.agreement.studies import pair_label, rated

# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units.
OBSERVERS = ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
UNITS = [[None if each == "." else each for each in unit] for unit in zip(*OBSERVERS, strict=True)]


def test_the_three_by_three_table_has_its_published_figures():
    label = pair_label([[88, 14, 18], [10, 40, 10], [2, 6, 12]])
    assert label.kappa.value == approx(0.4915, abs=5e-5)
    assert label.textbook_standard_error == approx(0.0510, abs=5e-5)
    assert label.ac1.value == approx(0.5760, abs=5e-5)
    assert label.observed == approx(0.7)


def test_gwets_paradox_table_has_its_published_figures():
    label = pair_label([[118, 5], [2, 0]])
    assert (label.kappa.value, label.ac1.value, label.pabak.value) == approx(
        (-0.0234, 0.9408, 0.888), abs=5e-5
    )
    assert [each.value for each in label.specific_agreement.values()] == approx([236 / 243, 0])
    assert label.prevalence["1"] == approx(7 / 250)


def test_alpha_has_krippendorffs_published_figures():
    label = rated(UNITS, kind="ordinal").lead.all.labels["q"]
    assert (label.alpha.value, label.ordinal_alpha.value) == approx((0.743, 0.815), abs=5e-4)
    assert (label.items, label.fully_rated_items) == (11, 8)


@pytest.mark.parametrize("seed", range(12))
def test_cohens_kappa_and_its_weighted_kinds_equal_statsmodels(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 7)
    table = rng.integers(0, 9, (size, size)) + 9 * np.eye(size, dtype=int)
    if size > 3:
        # A declared level that nobody used still sets the distances.
        table[1, :] = table[:, 1] = 0
    label = pair_label(table.tolist(), kind="ordinal", draws=0)
    assert label.kappa.value == approx(cohens_kappa(table).kappa)
    assert label.textbook_standard_error == approx(cohens_kappa(table).std_kappa)
    for way, found in label.weighted_kappa.items():
        assert found.value == approx(cohens_kappa(table, wt=way).kappa)
    assert len(label.weighted_kappa) == 2


@pytest.mark.parametrize("seed", range(12))
def test_fleiss_kappa_equals_statsmodels_on_the_fully_rated_items(seed):
    rng = np.random.default_rng(seed)
    full = rng.integers(0, 4, (30, rng.integers(3, 7)))
    partial = [[*row[:2], None] for row in rng.integers(0, 4, (seed, 2)).tolist()]
    label = rated(full.tolist() + partial, draws=0).lead.all.labels["q"]
    assert label.fleiss.value == approx(fleiss_kappa(aggregate_raters(full)[0]))


def test_one_answer_throughout_is_undefined_with_the_reason():
    label = pair_label([[20, 0], [0, 0]])
    assert (label.kappa.value, label.kappa.ci, label.observed) == (None, None, 1)
    assert "Every rating" in label.kappa.reason


def test_raters_who_share_nothing_have_no_figure():
    level = rated([["yes", None], [None, "no"]]).lead
    for found in (
        level.pairs[0].labels["q"].kappa,
        level.all.labels["q"].alpha,
        level.all.labels["q"].fleiss,
    ):
        assert found.value is None
        assert "share no item" in found.reason
