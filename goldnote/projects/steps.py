"""The steps of a study, each with its state and its next action."""

from dataclasses import dataclass

from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.defaultfilters import pluralize
from django.urls import reverse

from annotation.access import visibility
from annotation.access.actor import Actor
from annotation.batches.progress import totals_of
from annotation.models import Assignment, Member, Purpose, Resolution


@dataclass(frozen=True)
class Step:
    title: str
    state: str
    is_done: bool
    action: str
    url: str


def steps_of(by: Actor) -> list[Step]:
    return [
        step(by) for step in (_scheme, _notes, _team, _annotation, _adjudication, _agreement, _gold, _models)
    ]


def _step(by: Actor, title: str, state: str, *, done: bool, action: str, page: str) -> Step:
    return Step(title, state, done, action, reverse(page, args=[by.project.pk]))


def _count(number: int, noun: str) -> str:
    return f"{intcomma(number)} {noun}{pluralize(number)}"


def _scheme(by: Actor) -> Step:
    labels, questions = len(by.project.scheme.markable_labels()), len(by.project.scheme.open_questions())
    done = bool(labels or questions)
    state = (
        f"{_count(labels, 'label')} and {_count(questions, 'question')}."
        if done
        else "Say what is to be marked, and what is to be asked of each note."
    )
    return _step(by, "Scheme", state, done=done, action="Edit the scheme", page="scheme")


def _notes(by: Actor) -> Step:
    if notes := by.project.notes.count():
        state = f"{_count(notes, 'note')} of {_count(by.project.patients.count(), 'patient')}."
        return _step(by, "Notes", state, done=True, action="Browse the notes", page="notes")
    state = "Bring in a spreadsheet, a folder of texts or a brat project."
    return _step(by, "Notes", state, done=False, action="Import notes", page="imports")


def _team(by: Actor) -> Step:
    members = list(Member.objects.staff().filter(project=by.project))
    annotators = sum(member.is_annotator for member in members)
    adjudicators = sum(member.is_adjudicator for member in members)
    done = bool(annotators and adjudicators)
    state = f"{_count(annotators, 'annotator')} and {_count(adjudicators, 'adjudicator')}."
    if not done:
        state += " Invite two annotators, and a third person to decide their differences."
    return _step(
        by, "Team", state, done=done, action="See the team" if done else "Invite colleagues", page="team"
    )


def _annotation(by: Actor) -> Step:
    if not by.project.batches.exclude(purpose=Purpose.PRACTICE).exists():
        state = "Draw a batch of notes. Each goes to two annotators, who cannot see each other's work."
        return _step(by, "Annotation", state, done=False, action="Start a batch", page="new_batch")
    submitted, left, imported = totals_of(by.project)
    state = f"{_count(submitted, 'submission')} in"
    state += f", {intcomma(left)} to go." if left else ", and none to go."
    if imported:
        state += f" {_count(imported, 'annotation')} imported."
    return _step(by, "Annotation", state, done=not left, action="See the batches", page="batches")


def _adjudication(by: Actor) -> Step:
    disputed = visibility.resolutions(by).filter(state=Resolution.State.DISPUTED).count()
    resolved = visibility.resolutions(by).filter(state=Resolution.State.RESOLVED).count()
    state = "Identical submissions resolve themselves. Any other item goes to an adjudicator."
    if disputed or resolved:
        state = f"{_count(resolved, 'item')} resolved; {intcomma(disputed)} waiting for an adjudicator."
    done = bool(resolved and not disputed)
    if by.holds("adjudicator"):
        return _step(by, "Adjudication", state, done=done, action="Open the queue", page="adjudication")
    if disputed and not Member.objects.staff().filter(project=by.project, is_adjudicator=True).exists():
        state += " Nobody has that role yet: invite a colleague, or take it yourself."
        return _step(by, "Adjudication", state, done=False, action="Choose an adjudicator", page="team")
    return _step(by, "Adjudication", state, done=done, action="See the progress", page="dashboard")


def _agreement(by: Actor) -> Step:
    counted = Assignment.objects.filter(independent__isnull=False).exclude(purpose=Purpose.PRACTICE)
    ready = counted.filter(entry__batch__project=by.project).values("member").distinct()[:2].count() > 1
    state = "Kappa for each label and question, with intervals, and span F1."
    if not ready:
        state = "The report appears once two people have submitted the same note."
    return _step(by, "Agreement", state, done=ready, action="Read the report", page="agreement")


def _gold(by: Actor) -> Step:
    if newest := by.project.gold_sets.order_by("pk").last():
        state = f"The newest is “{newest.name}”, with {_count(newest.items.count(), 'item')}."
        return _step(by, "Gold set", state, done=True, action="See the gold sets", page="gold_sets")
    state = "Freeze the resolved work, split by patient into training, validation and test."
    return _step(by, "Gold set", state, done=False, action="Freeze a gold set", page="freeze")


def _models(by: Actor) -> Step:
    models = by.project.models.count()
    state = "Train models on the gold set, and apply them to every note."
    if models:
        state = f"{_count(models, 'model')}, retrained with each new gold set."
    action = "See the models" if models else "Add a model"
    return _step(by, "Models", state, done=bool(models), action=action, page="models")
