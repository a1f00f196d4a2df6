import random
from collections import Counter
from statistics import mean

from annotation.batches.recipe import SamplingRecipe, Stratum
from annotation.batches.sampling import Candidate, draw

TWO_STRATA = (Stratum("Hits", "lexicon", 30), Stratum("The rest", size=30))


def corpus():
    """Patients with many notes are more often positive, which one note a patient would hide."""
    chance = random.Random(0)
    notes, positive = [], set()
    for patient in range(200):
        is_ill = patient % 5 == 0
        for _ in range(10 if is_ill else 2):
            has_it = chance.random() < (0.5 if is_ill else 0.05)
            has_term = chance.random() < (0.7 if has_it else 0.05)
            positive.update([len(notes)] * has_it)
            notes.append(Candidate(len(notes), f"n{len(notes)}", f"p{patient}", 0 if has_term else 1))
    return notes, positive


def test_inverse_probability_weights_recover_the_corpus():
    notes, positive = corpus()
    samples = [draw(SamplingRecipe(TWO_STRATA, seed), notes).chosen for seed in range(300)]
    totals = [sum(1 / item.inclusion_probability for item in chosen) for chosen in samples]
    hits = [sum(1 / i.inclusion_probability for i in chosen if i.note_id in positive) for chosen in samples]
    raw = mean(item.note_id in positive for chosen in samples for item in chosen)
    assert abs(mean(totals) / len(notes) - 1) < 0.03
    assert abs(mean(hits) / len(positive) - 1) < 0.06
    assert raw - len(positive) / len(notes) > 0.05


def test_a_draw_depends_on_the_seed_and_not_on_the_order_of_the_notes():
    notes, _ = corpus()
    assert draw(SamplingRecipe(TWO_STRATA, 1), notes) == draw(SamplingRecipe(TWO_STRATA, 1), notes[::-1])
    assert draw(SamplingRecipe(TWO_STRATA, 1), notes) != draw(SamplingRecipe(TWO_STRATA, 2), notes)


def test_no_patient_gives_two_notes_and_strata_are_mixed_in_the_working_order():
    notes, _ = corpus()
    chosen = draw(SamplingRecipe(TWO_STRATA), notes).chosen
    assert len({notes[item.note_id].patient_key for item in chosen}) == 60
    assert Counter(item.stratum for item in chosen) == {0: 30, 1: 30}
    assert {item.stratum for item in chosen[:15]} == {0, 1}


def test_a_probability_counts_the_choice_of_one_note():
    notes = [Candidate(number, f"n{number}", "ab"[number // 4], 0) for number in range(5)]
    chosen = draw(SamplingRecipe((Stratum("All"),)), notes).chosen
    assert sorted(item.inclusion_probability for item in chosen) == [0.25, 1]


def test_a_rare_stratum_is_not_starved_by_its_patients_other_notes():
    notes = [
        Candidate(0, f"{patient}-{number}", str(patient), 0 if patient < 36 and number == 0 else 1)
        for patient in range(1000)
        for number in range(8)
    ]
    assert draw(SamplingRecipe(TWO_STRATA), notes).counts[0].drawn == 30


def test_a_tight_stratum_is_filled_while_another_has_patients_to_spare():
    shapes = [(0,)] * 12 + [(0, 1)] * 28 + [(1,)] * 40
    notes = [
        Candidate(0, f"{patient}-{stratum}", str(patient), stratum)
        for patient, strata in enumerate(shapes)
        for stratum in strata
    ]
    drawn = [
        [count.drawn for count in draw(SamplingRecipe(TWO_STRATA, seed), notes).counts] for seed in range(50)
    ]
    assert drawn == [[30, 30]] * 50
