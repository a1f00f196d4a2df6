"""Training a version."""

import dataclasses
import time
from collections import Counter
from collections.abc import Collection, Sequence

from django.core.files.storage import default_storage
from django.db.models import Max
from msgspec.structs import replace

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.database.transactions import write
from annotation.errors import UserError
from annotation.jobs.registry import Run
from annotation.models import Batch, GoldItem, GoldSet, Note, Project, Split
from annotation.text.lexicon import Lexicon
from annotation.text.rollup import RollUp
from models_app.engines.examples import require_enough, shortfalls, truth_of
from models_app.engines.protocol import Example, Progress, Target, Training, engine_for, part_of, silent
from models_app.evaluation.decisions import positive_answer, threshold_for
from models_app.evaluation.folds import patient_folds
from models_app.models import Evaluation, LearnedNote, Model, ModelVersion
from models_app.recipe import COMBINATION, Recipe, name_of
from models_app.results import scoring
from models_app.training import files, promotion
from models_app.training.readers import CombinedReader, NoteReader, Reader, reader_for
from models_app.training.training_data import Case, Gold, scorable, target_in, unlabelled_notes, usual_unit


class Course:
    """All that one recipe may learn from one gold set. It holds nothing of a test patient."""

    def __init__(self, project: Project, recipe: Recipe, gold_set: GoldSet | None) -> None:
        # A question's answers are learned as the gold set has them. A label follows later merges.
        as_frozen = recipe.learns and not project.scheme.label(recipe.target)
        scheme_version = gold_set.scheme_version if gold_set and as_frozen else project.scheme_version
        assert scheme_version is not None
        self.scheme_version = scheme_version
        self.target = target_in(scheme_version.scheme, recipe.target)
        self.gold = Gold(gold_set, self.target)
        self.cases = self.gold.cases(Split.TRAIN)
        unit = recipe.unit or usual_unit(self.cases)
        key_terms = (recipe.key_terms or _sampled_terms(gold_set)) if unit == "sentence" else ()
        self.recipe = replace(
            recipe, target=self.target.id, unit=unit, key_terms=key_terms, settings=recipe.full_settings()
        )
        self.lessons = self.gold.lessons(self.recipe, self.cases)
        if recipe.learns and not self.lessons:
            raise UserError(
                f"The gold set {gold_set} has no training {unit} in which "
                f"{name_of(project.scheme, recipe.target)} was reviewed. "
                "Annotate some or import their labels, and freeze again."
            )
        self.unlabelled: list[Note] = []
        if recipe.engine.reads_unlabelled(self.recipe.settings):
            self.unlabelled = unlabelled_notes(project, self.lessons, recipe.seed)
        self.lexicon: Lexicon = project.lexicon

    @property
    def kind(self) -> str:
        return self.recipe.kind

    def training(self, cases: Sequence[Case] | None = None, held_out: Sequence[Case] = ()) -> Training:
        """On all training cases, or on `cases` with the patients of `held_out` kept unseen."""
        lessons = self.lessons if cases is None else self.gold.lessons(self.recipe, cases)
        unseen = {case.note.patient_id for case in held_out}
        return Training(
            self.target,
            [case.example for case in lessons],
            unlabelled=[note.text for note in self.unlabelled if note.patient_id not in unseen],
            lexicon=self.lexicon,
            seed=self.recipe.seed,
        )

    def held_out(self, split: str, without: Collection[int] = ()) -> tuple[Training, str]:
        """The training with that split as its `validation`, less the patients `without`, and that in words.

        With no validation items, some training patients stand in. Test patients never do.
        """
        whole, training, where = self.gold.cases(split), self.training(), f"the {split} split"
        cases = [case for case in whole if case.note.patient_id not in without]
        if len(cases) < len(whole):
            where += ", less the patients who were shown while the lexicon was being written"
        self.require_enough(training)
        if not self.gold.lessons(self.recipe, cases):
            unit = "item" if self.recipe.engine.finds_sentences else self.recipe.unit
            if split == Split.TEST:
                raise UserError(
                    f"The gold set has no test {unit} in which this target was reviewed, and a learning "
                    f"curve of {unit}s is scored on {unit}s."
                )
            rows = set(patient_folds([case.example for case in self.cases], 4, self.recipe.seed)[0])
            cases = [case for row, case in enumerate(self.cases) if row in rows]
            training = self.training([case for row, case in enumerate(self.cases) if row not in rows], cases)
            self.require_enough(training)
            where = f"a quarter of the training patients, set aside as there are no validation {unit}s"
        examples = [case.example for case in self.gold.lessons(self.recipe, cases)]
        counts = ", ".join(f"{answer} {count:,}" for answer, count in _counts(examples, self.target))
        return dataclasses.replace(
            training, validation=examples
        ), f"{where} ({len(examples):,} items: {counts})"

    def learned_notes(self) -> dict[int, bool]:
        """The id of each note whose text reaches the model, and whether its labels do."""
        if not (self.recipe.learns or self.recipe.engine.learns_with(self.recipe.settings)):
            return {}
        return {note.pk: False for note in self.unlabelled} | {case.note.pk: True for case in self.lessons}

    def fit(self, training: Training, progress: Progress) -> NoteReader:
        if self.recipe.learns:
            self.require_enough(training)
        return reader_for(self.recipe, engine_for(self.kind).fit(training, self.recipe.settings, progress))

    def require_enough(self, training: Training) -> None:
        try:
            require_enough(training)
        except UserError:
            # A job's failure is shown to every researcher, and its counts come from gold.
            if self.gold.gold_set and _blinds_a_researcher(self.gold.gold_set):
                raise UserError(
                    "There are too few training examples. How many more are needed is withheld while a "
                    "researcher has one of this gold set's notes to annotate."
                ) from None
            raise


def _counts(examples: Sequence[Example], target: Target) -> list[tuple[str, int]]:
    counts = Counter(answer for example in examples for answer in example.answers)
    return [(answer, counts[answer]) for answer in target.answers]


def _blinds_a_researcher(gold_set: GoldSet) -> bool:
    project, items = gold_set.project, GoldItem.objects.filter(gold_set=gold_set)
    researchers = project.members.filter(is_researcher=True, is_active=True)
    return any(blinding.is_withheld(Actor(project, member), items) for member in researchers)


def _sampled_terms(gold_set: GoldSet | None) -> tuple[str, ...]:
    """The key terms by which the training sentences were drawn. The model has seen no other kind."""
    items = GoldItem.objects.filter(gold_set=gold_set, split=Split.TRAIN, item__is_sentence=True)
    batches = Batch.objects.filter(pk__in=items.values("item__entries__batch_id")).order_by("pk")
    terms: list[str] = []
    for batch in batches:
        targets = set(map(RollUp(batch.project.scheme).current, batch.recipe.get("key_targets", ())))
        lists = (each for each in batch.project.lexicon.terms if each.target in targets)
        terms += [*batch.recipe.get("key_terms", ()), *(phrase for each in lists for phrase in each.phrases)]
    return tuple(dict.fromkeys(terms))


def train(run: Run, model: Model, gold_set: GoldSet | None) -> ModelVersion:
    started = time.monotonic()
    version = ModelVersion(model=model, job_id=run.job_id, gold_set=gold_set)
    parts: list[ModelVersion] = []
    learned: dict[int, bool] = {}
    reader: Reader
    if model.recipe.kind == COMBINATION:
        parts = _live_parts(model)
        reader = CombinedReader([files.load(part) for part in parts], model.recipe.join)
        of_notes = any(part.recipe.learns and part.recipe.unit == "note" for part in parts)
        version.body = replace(model.recipe, unit="note" if of_notes else "sentence").to_json()
        # The oldest, so that the combination is out of date if any part is.
        version.scheme_version = min((part.scheme_version for part in parts), key=lambda each: each.number)
    else:
        run.progress(0, "Reading the gold set")
        course = Course(run.by.project, model.recipe, gold_set)
        training = course.training()
        reader = course.fit(training, part_of(run.progress, 0.02, 0.9))
        version.body, version.scheme_version = course.recipe.to_json(), course.scheme_version
        version.lexicon_version = (
            run.by.project.lexicon_version if model.recipe.engine.reads_lexicon else None
        )
        version.examples = _counts(training.examples, course.target) if course.lessons else []
        version.remarks = shortfalls(training) if course.recipe.learns else []
        learned = course.learned_notes()
    if version.recipe.favour:
        version.thresholds = reader.thresholds = _thresholds(version, reader)

    marks = None
    if gold_set:
        marks = scoring.mark_split(
            version, reader, gold_set, Split.VALIDATION, part_of(run.progress, 0.9, 0.95)
        )
        _score_live_version(model, gold_set, part_of(run.progress, 0.95, 1))
    version.seconds = time.monotonic() - started
    if isinstance(reader, NoteReader):
        version.file = files.store(reader.predictor, f"models/{model.project_id}/{model.pk}-{run.job_id}.zip")
    try:
        _add(run, version, parts, learned, marks)
    except BaseException:
        if version.file.name:
            default_storage.delete(version.file.name)
        raise
    return version


def _live_parts(model: Model) -> list[ModelVersion]:
    parts = []
    for part in model.parts.select_related("live__scheme_version").order_by("live_id"):
        if part.live is None:
            raise UserError(f"{part.name} has no live version yet. Train it first.")
        parts.append(part.live)
    if len({scoring.target_of(part).answers for part in parts}) > 1:
        raise UserError("The parts were trained when the question had different answers. Train them again.")
    return parts


def _thresholds(version: ModelVersion, reader: Reader) -> dict[str, float] | None:
    """Where the wish cannot be met, the version keeps the usual threshold, and says so."""
    recipe, target = version.recipe, reader.target
    cases = scorable(recipe, Gold(version.gold_set, target).cases(Split.VALIDATION))
    cases = [cases[row] for row in scoring.headline_rows(cases)]
    if not cases:
        version.remarks.append("No threshold was chosen, since there are no validation items.")
        return None
    probabilities = scoring.predict_cases(reader, cases, silent)
    truth = truth_of([case.example.answers for case in cases], target)
    precision, recall = (recipe.wanted, None) if recipe.favour == "precision" else (None, recipe.wanted)
    weights = scoring.corpus_weights(cases)
    chosen = {}
    for answer in _thresholded_answers(target):
        try:
            found = threshold_for(
                truth,
                probabilities,
                target,
                answer=answer,
                precision=precision,
                recall=recall,
                weights=weights,
            )
        except UserError as error:
            version.remarks.append(f"{error} The usual threshold is kept.")
            continue
        # Rules, and notes without a key sentence, score 0: a threshold of 0 would pass every note there is.
        if found.value > 0:
            chosen[found.answer] = found.value
        else:
            version.remarks.append(
                f"The wanted {recipe.favour} of {recipe.wanted:g} leads to answering “{found.answer}” for "
                "every note, as the model gives some that have that answer no chance of it. "
                "The usual threshold is kept."
            )
    if chosen:
        how = f"validation {cases[0].unit}s" + (", weighted back to the corpus" if weights else "")
        version.remarks.append(f"The threshold was chosen on {how}, so those scores flatter it a little.")
    return chosen or None


def _thresholded_answers(target: Target) -> Sequence[str | None]:
    return target.answers if target.several else [positive_answer(target)]


def _score_live_version(model: Model, gold_set: GoldSet, progress: Progress) -> None:
    """The live version is judged on the same validation items as its challenger."""
    model.refresh_from_db()
    live = model.live
    if live is None or promotion.current_scores(live, gold_set.pk):
        return
    if marks := scoring.mark_split(live, files.load(live), gold_set, Split.VALIDATION, progress):
        scoring.store_marks(live, gold_set, Evaluation.On.VALIDATION, marks)


@write()
def _add(
    run: Run,
    version: ModelVersion,
    parts: Sequence[ModelVersion],
    learned: dict[int, bool],
    marks: scoring.Marks | None,
) -> None:
    model = Model.objects.select_for_update(no_key=True).filter(pk=version.model_id).first()
    if model is None:
        raise UserError("The model was deleted while it was being trained.")
    note_ids = list(learned)
    still_here = sum(
        Note.objects.filter(pk__in=note_ids[n : n + 5000]).count() for n in range(0, len(note_ids), 5000)
    )
    retired = ModelVersion.objects.filter(pk__in=[part.pk for part in parts]).exclude(retired_at=None)
    if still_here < len(learned) or retired.exists():
        raise UserError("Notes that the model had learned from were erased meanwhile. Train it again.")
    version.model = model
    version.number = (model.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    version.save()
    version.parts.set(parts)
    LearnedNote.objects.bulk_create(
        LearnedNote(version=version, note_id=note_id, with_labels=labelled)
        for note_id, labelled in learned.items()
    )
    evaluation = None
    if marks and version.gold_set:
        evaluation = scoring.store_marks(version, version.gold_set, Evaluation.On.VALIDATION, marks)
    goes_live, version.verdict = promotion.verdict(
        model.live, evaluation, asked=not run.parameters.get("automatic")
    )
    version.save(update_fields=["verdict"])
    if goes_live:
        model.live = version
        model.save(update_fields=["live"])
    run.by.audit("trained model", model=model.pk, version=version.number, notes=len(learned), live=goes_live)
