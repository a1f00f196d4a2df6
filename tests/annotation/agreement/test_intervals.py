import numpy as np
from pytest import approx

from annotation.agreement.prevalence import Sampled, weighted_prevalence
from annotation.agreement.sample_size import items_needed, more_items
from annotation.statistics.bootstrap import Bootstrap
from annotation.statistics.estimates import Estimate
from tests.annotation.agreement.studies import pair_label, rated, rows_of


def width(found):
    return found.ci[1] - found.ci[0]


def test_a_draw_takes_every_patient_equally_often_across_blocks():
    [sums] = Bootstrap(3000).sums([np.eye(600)])
    assert (sums.sum(1) == 600).all()
    assert np.abs(sums[1:].mean(0) - 1).max() < 0.09
    assert sums[1:, :256].sum(1).var() == approx(256 * (1 - 256 / 600), rel=0.1)


def test_a_stratified_draw_keeps_each_stratums_size():
    strata = np.arange(30) % 3
    [sums] = Bootstrap(50).sums([np.stack([strata == 0, np.arange(30)])], strata)
    assert set(sums[:, 0]) == {10}
    assert sums[:, 1].std() > 0


def test_independent_items_get_about_the_textbook_interval():
    label = pair_label([[200, 50], [40, 310]], draws=2000)
    assert width(label.kappa) == approx(2 * 1.96 * label.textbook_standard_error, rel=0.08)


def test_copies_of_a_patients_note_do_not_narrow_the_interval():
    rows = rows_of([[30, 8], [7, 55]])
    once = rated(rows).lead.headline("q")
    assert rated(rows * 4, patients=[*range(100)] * 4).lead.headline("q").ci == approx(once.ci)
    assert width(rated(rows * 4).lead.headline("q")) < 0.7 * width(once)


def test_perfect_agreement_has_an_interval_that_narrows_with_more_patients():
    few, many = (pair_label([[n, 0], [0, n]]).kappa for n in (10, 100))
    assert few.value == many.value == 1
    assert few.ci[0] == approx(1 - (1 - 0.025 ** (1 / 20)) / 0.5)
    assert few.ci[0] < many.ci[0] < many.ci[1] == 1


def test_few_positives_are_flagged():
    assert "Only 10 patients" in pair_label([[0, 5], [5, 90]]).kappa.caution
    assert not pair_label([[30, 5], [5, 60]]).kappa.caution


def test_an_interval_that_cannot_be_estimated_says_why():
    never_says_yes = pair_label([[0, 0], [6, 40]]).kappa
    one_patient = rated([(0, 0), (1, 1), (0, 1)], patients=["p"] * 3).lead.headline("q")
    assert (never_says_yes.value, never_says_yes.ci, one_patient.ci) == (0, None, None)
    assert "Every resample" in never_says_yes.reason
    assert "more than one patient" in one_patient.reason


def test_items_needed_have_the_known_figures():
    assert [items_needed(0.1, 0.8, prevalence) for prevalence in (0.5, 0.1, 0.05)] == [139, 401, 768]


def test_halving_an_interval_takes_four_times_the_items():
    assert more_items(Estimate(0.5, (0.25, 0.75)), 100, 0.5, 0.125) == 300
    assert more_items(Estimate(0.5, (0.45, 0.55)), 100, 0.5, 0.1) == 0
    assert more_items(Estimate(0.8, (0.75, 0.85), caution="Few."), 100, 0.05, 0.1) == 668


def enriched():
    """Half of 100 notes with a term were drawn, of which 80% have it; 50 of the other 900, of which 10%."""
    return [Sampled(f"t{n}", "term", 0.5, {"x": n < 40}) for n in range(50)] + [
        Sampled(f"r{n}", "rest", 50 / 900, {"x": n < 5, "y": False}) for n in range(50)
    ]


def test_prevalence_is_weighted_back_to_the_population():
    found = weighted_prevalence(enriched(), ["x"], Bootstrap())["x"]
    assert found.value == approx(0.17)
    assert width(found) == approx(2 * 1.96 * np.sqrt(0.01 * 0.16 / 50 + 0.81 * 0.09 / 50), rel=0.15)


def test_unresolved_items_do_not_shrink_their_stratum():
    sample = [each._replace(has={}) if n >= 50 and n % 5 else each for n, each in enumerate(enriched())]
    assert weighted_prevalence(sample, ["x"], Bootstrap())["x"].value == approx(0.17)


def test_a_stratum_that_was_never_reviewed_leaves_prevalence_undefined():
    found = weighted_prevalence(enriched(), ["y"], Bootstrap())["y"]
    assert found.value is None
    assert "“term”" in found.reason


def test_no_case_at_all_still_has_an_upper_limit():
    assert weighted_prevalence(enriched()[50:], ["y"], Bootstrap())["y"].ci == approx((0, 0.0711), abs=1e-4)
