"""Scoring a version on gold that it did not learn: sentences, notes and patients."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from annotation.database.chunks import in_chunks
from annotation.database.transactions import write
from annotation.errors import UserError
from annotation.models import GoldItem, GoldSet, Note, Split
from annotation.text.rollup import RollUp
from models_app.datasets.cohort import ScorablePatient, scorable_patients
from models_app.datasets.merges import same_targets
from models_app.datasets.training_data import Case, Gold, patients_shown, scorable, target_in
from models_app.engines.examples import truth_of
from models_app.engines.protocol import InputItem, Output, Probabilities, Progress, Target, read_rows
from models_app.engines.tally import SpanScores
from models_app.evaluation import metrics
from models_app.evaluation.decisions import roll_up
from models_app.evaluation.doubt import contradiction
from models_app.evaluation.scores import OverallScore, SpanCounts, UnitScores
from models_app.models import Evaluation, LearnedNote, ModelVersion, Outcome
from models_app.trained_model import TrainedModel, patient_rule, roll_up_read
from models_app.versions.staleness import Basis, basis_of

_AT_ONCE = 500


@dataclass
class Scores:
    """An evaluation that is not stored yet."""

    unit: str
    by_unit: dict[str, UnitScores]
    outcomes: list[Outcome]
    remarks: list[str] = field(default_factory=list)
    basis: Basis = field(default_factory=Basis)


def predict_cases(trained: TrainedModel, cases: Sequence[Case], progress: Progress) -> list[Output]:
    outputs: list[Output] = []
    for first in range(0, len(cases), _AT_ONCE):
        progress(first / len(cases), f"Scoring {cases[first].unit}s")
        outputs += trained.predict([case.input for case in cases[first : first + _AT_ONCE]])
    return outputs


def headline_rows(cases: Sequence[Case]) -> list[int]:
    """Notes where there are any, since those are what a model is applied to."""
    return [row for row, case in enumerate(cases) if case.unit == "note"] or list(range(len(cases)))


def score_cases(trained: TrainedModel, cases: Sequence[Case], outputs: Sequence[Output]) -> Scores:
    """An item that the model did not read is left out, and counted in a remark."""
    read, probabilities = read_rows(outputs, trained.target)
    unread, cases = len(cases) - len(read), [cases[row] for row in read]
    remarks = [f"Items left out, since the model could not read them: {unread:,}."] if unread else []
    if not cases:
        return Scores("patient", {}, [], remarks)
    scores = {}
    for unit in ("note", "sentence"):
        if rows := [row for row, case in enumerate(cases) if case.unit == unit]:
            scores[unit] = _scores(trained, [cases[row] for row in rows], probabilities[rows])
    truth = truth_of([case.example.answers for case in cases], trained.target)
    wrong = (trained.decide(probabilities) != truth).any(axis=1)
    sureness = contradiction(truth, probabilities)
    predicted = trained.answers(probabilities)
    outcomes = [
        Outcome(
            item_id=case.row.item_id,
            gold=list(case.example.answers),
            predicted=predicted[row],
            probabilities=probabilities[row].tolist(),
            error=float(sureness[row]) if wrong[row] else None,
        )
        for row, case in enumerate(cases)
    ]
    return Scores(next(iter(scores)), scores, outcomes, remarks)


def corpus_weights(cases: Sequence[Case]) -> list[float] | None:
    """A stratified sample is enriched, so its plain precision and recall are not the corpus's."""
    chances = [chance for case in cases if (chance := case.row.inclusion_probability)]
    is_weighted = len(chances) == len(cases) and len(set(chances)) > 1
    return [1 / chance for chance in chances] if is_weighted else None


def _scores(trained: TrainedModel, cases: Sequence[Case], probabilities: Probabilities) -> UnitScores:
    truth = truth_of([case.example.answers for case in cases], trained.target)
    arguments = (truth, probabilities, trained.target, [case.example.patient for case in cases])
    scores = metrics.scores(*arguments, threshold=trained.thresholds)
    if weights := corpus_weights(cases):
        strata = [case.row.stratum for case in cases]
        corpus = metrics.scores(*arguments, weights=weights, strata=strata, threshold=trained.thresholds)
        return replace(scores, corpus=corpus)
    return scores


def score_split(
    version: ModelVersion, trained: TrainedModel, gold_set: GoldSet, split: str, progress: Progress
) -> Scores | None:
    """None if the split has nothing on which this version can be scored."""
    cases = scorable(version.recipe, Gold(gold_set, trained.target).cases(split))
    patients = scorable_patients(version.model, gold_set, split)
    remarks = []
    learned: set[int] = set()
    if split == Split.TEST:
        learned = _learned_patients(version, cases)
        if left_out := len({patient.id for patient in patients} & learned):
            remarks.append(
                f"Test patients left out, since this version learned from their text, as a copy or before "
                f"they joined the test split: {left_out:,}."
            )
        lexicons = {each.lexicon_version for each in (version, *version.parts.all())}
        shown = {patient for lexicon in lexicons for patient in patients_shown(lexicon)} - learned
        if left_out := len({patient.id for patient in patients} & shown):
            remarks.append(
                f"Test patients left out, since their text was shown while the lexicon was being written: "
                f"{left_out:,}. They were shown because a phrase matched, so recall may be understated."
            )
        learned |= shown
        cases = [case for case in cases if case.note.patient_id not in learned]
    outputs = predict_cases(trained, cases, progress)
    scores = score_cases(trained, cases, outputs)
    scores.remarks += remarks
    scores.basis = basis_of(gold_set, version.recipe.target, patients)
    read = read_rows(outputs, trained.target)[0]
    if version.recipe.engine.marks_spans and any(cases[row].example.spans for row in read):
        scored = [(cases[row], outputs[row]) for row in read if cases[row].unit == scores.unit]
        counts = _span_scores(scored, trained.target, gold_set).to_json()
        spans = msgspec.convert(counts, dict[str, SpanCounts])
        scores.by_unit[scores.unit] = replace(scores.by_unit[scores.unit], spans=spans)
    _score_patients(scores, version, trained, [each for each in patients if each.id not in learned], cases)
    return scores if scores.by_unit else None


def _span_scores(scored: Sequence[tuple[Case, Output]], target: Target, gold_set: GoldSet) -> SpanScores:
    """The spans that count towards the target, against those of gold."""
    current, scores = RollUp(gold_set.project.scheme).current, SpanScores()
    for case, output in scored:
        offset = case.row.item.start
        spans = [
            (current(span.label), (span.start - offset, span.end - offset))
            for span in output.markup.spans
            if output.span_probabilities.get(span.id, 1) >= 0.5
        ]
        scores.add(case.example, spans, set(map(current, target.labels)))
    return scores


def _learned_patients(version: ModelVersion, cases: Sequence[Case]) -> set[int]:
    """Patients whose own notes the version saw, and those whose gold is a copy of a text that it saw."""
    learned_notes = LearnedNote.objects.filter(version__in=[version, *version.parts.all()])
    seen = list(learned_notes.values_list("note__patient_id", "note__text_hash"))
    texts = {text_hash for _, text_hash in seen}
    copies = {case.note.patient_id for case in cases if case.note.text_hash in texts}
    # A patient's own label is gold for all of their notes, which no freeze has checked for copies.
    copies.update(
        Note.objects.filter(
            project_id=version.model.project_id,
            patient__answers__has_any_keys=same_targets(version.model.project.scheme, version.recipe.target),
            text_hash__in=learned_notes.filter(with_labels=True).values("note__text_hash"),
        ).values_list("patient_id", flat=True)
    )
    return {patient_id for patient_id, _ in seen} | copies


def _score_patients(
    scores: Scores,
    version: ModelVersion,
    trained: TrainedModel,
    patients: Sequence[ScorablePatient],
    cases: Sequence[Case],
) -> None:
    """Score the patients who have a label of their own, or whose notes in the window were all reviewed."""
    target, model = trained.target, version.model
    rule = patient_rule(version.scheme_version.scheme, target)
    reviewed = {case.note.pk: case.example.answers for case in cases if case.unit == "note"}
    windows = {patient.id: patient.note_ids for patient in patients}
    gold: dict[int, tuple[str, ...]] = {}
    for patient_id, own, notes in patients:
        if own is not None and notes and set(own) <= set(target.answers):
            gold[patient_id] = own
        elif notes and all(note_id in reviewed for note_id in notes):
            answers = _patient_answers([reviewed[note_id] for note_id in notes], target, rule)
            if answers is not None:
                gold[patient_id] = answers
    has_labels = any(patient.own_answers is not None for patient in patients)
    # With one note each, the patients' scores would only repeat the notes'.
    if not gold or not (has_labels or any(len(windows[patient_id]) > 1 for patient_id in gold)):
        return
    note_ids = [note_id for patient_id in gold for note_id in windows[patient_id]]
    owners: list[int] = []
    outputs: list[Output] = []
    for some in in_chunks(note_ids, _AT_ONCE):
        rows = list(Note.objects.filter(pk__in=some).values_list("patient_id", "pk", "text"))
        owners.extend(owner for owner, *_ in rows)
        outputs += trained.predict([InputItem.whole(text, pk) for _, pk, text in rows])
    by_patient = roll_up_read(outputs, owners, target, rule)
    keys, rolled = list(by_patient), np.array(list(by_patient.values()))
    if unread := len(gold) - len(keys):
        scores.remarks.append(
            f"Patients left out, since the model could not read all their notes: {unread:,}."
        )
    if not keys:
        return
    truth = truth_of([gold[key] for key in keys], target)
    scores.by_unit["patient"] = metrics.scores(
        truth, rolled, target, [str(key) for key in keys], threshold=trained.thresholds
    )
    scores.remarks.append(f"Patients are scored on {model.window_in_words}.")
    if left_out := len(patients) - len(gold):
        scores.remarks.append(
            f"Patients left out of the patient scores, for want of a note in the window, or of both a "
            f"label of their own and a review of every such note: {left_out:,}."
        )


def _patient_answers(
    in_notes: Sequence[tuple[str, ...]], target: Target, rule: Literal["any", "all"]
) -> tuple[str, ...] | None:
    """None where the notes give different answers, and no rule chooses between them."""
    if len(set(in_notes)) == 1:
        return in_notes[0]
    if not target.several and len(target.answers) > 2:
        return None
    truth = truth_of(in_notes, target).astype(float)
    _, rolled = roll_up(truth, [0] * len(in_notes), target, rule)
    return tuple(answer for answer, share in zip(target.answers, rolled[0], strict=True) if share > 0.5)


@write()
def store_scores(version: ModelVersion, gold_set: GoldSet, on: str, scores: Scores) -> Evaluation:
    Evaluation.objects.filter(version=version, gold_set=gold_set, on=on).delete()
    evaluation = Evaluation.objects.create(
        version=version,
        gold_set=gold_set,
        on=on,
        unit=scores.unit,
        scores=msgspec.to_builtins(scores.by_unit),
        remarks=scores.remarks,
        basis=scores.basis.to_json(),
    )
    items = set(GoldItem.objects.filter(gold_set=gold_set).values_list("item_id", flat=True))
    if any(outcome.item_id not in items for outcome in scores.outcomes):
        raise UserError("Notes were erased while the scores were being made. Try again.")
    for outcome in scores.outcomes:
        outcome.evaluation = evaluation
    Outcome.objects.bulk_create(scores.outcomes)
    return evaluation


def target_of(version: ModelVersion) -> Target:
    return target_in(version.scheme_version.scheme, version.recipe.target)


def difference(new: Evaluation, old: Evaluation) -> tuple[int, dict[str, OverallScore]]:
    """New minus old, on the items that both were scored on, and how many those are."""
    target = target_of(new.version)
    alike = same_targets(new.version.model.project.scheme, target.id)
    if old.version.recipe.target not in alike or target.answers != target_of(old.version).answers:
        raise UserError("These versions do not choose among the same answers, so they cannot be compared.")
    theirs = dict(old.outcomes.values_list("item_id", "probabilities"))
    ours = new.outcomes.order_by("pk").values_list(
        "item_id", "item__is_sentence", "item__note__patient_id", "gold", "probabilities"
    )
    shared = [row for row in ours if row[0] in theirs]
    shared = [row for row in shared if not row[1]] or shared
    if not shared:
        raise UserError("These versions were scored on no item in common, so they cannot be compared.")
    return len(shared), metrics.paired_difference(
        truth_of([tuple(row[3]) for row in shared], target),
        np.array([row[4] for row in shared]),
        np.array([theirs[row[0]] for row in shared]),
        target,
        [str(row[2]) for row in shared],
        thresholds=(new.version.thresholds, old.version.thresholds),
    )
