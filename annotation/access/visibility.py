"""Who may see what. Blinding lives here and nowhere else.

A member with an open blind assignment sees nobody else's markup of that note, nor a figure made from
it: `unblinded` takes such notes out of a query. Whatever else could colour their reading of a note goes
through `expose`, which bars a later blind assignment of it. Showing markup goes through `reveal_items`,
which also keeps later corrections of that work out of agreement.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.http import Http404

from annotation.access.actor import Actor
from annotation.database.compiled import compiled_once
from annotation.database.transactions import write
from annotation.errors import NotAllowed, UserError
from annotation.models import (
    Assignment,
    Batch,
    Entry,
    Exposure,
    GoldItem,
    GoldSet,
    How,
    Item,
    Member,
    Note,
    Project,
    Purpose,
    Resolution,
    Reveal,
)

Row = TypeVar("Row", bound=Model)

# Work that must not be coloured by anyone else's. A second look comes after the reveal.
BLIND_PURPOSES = (Purpose.BLIND, Purpose.ASSISTED, Purpose.PRACTICE)


def actor_for(user: User | AnonymousUser, project_id: int) -> Actor:
    """An outsider gets the same answer as for a project that does not exist."""
    for member in _membership(user.pk, project_id) if isinstance(user, User) else ():
        return Actor(member.project, member)
    raise Http404


@compiled_once
def _membership(user_id: int, project_id: int) -> QuerySet[Member]:
    members = memberships(User(pk=user_id)).filter(project_id=project_id)
    return members.select_related("project__scheme_version", "project__guideline_version")


def operator_for(name: str) -> Actor:
    project = Project.objects.filter(name__iexact=name.strip()).first()
    if project is None:
        known = ", ".join(Project.objects.order_by("name").values_list("name", flat=True)) or "none yet"
        raise UserError(f'There is no project "{name}". Projects: {known}.')
    return Actor(project)


def memberships(user: User | AnonymousUser) -> QuerySet[Member]:
    if not isinstance(user, User):
        return Member.objects.none()
    return Member.objects.filter(user=user, is_active=True)


def _open_blind_work(by: Actor) -> QuerySet[Assignment]:
    if by.member is None:
        return Assignment.objects.none()
    return Assignment.objects.filter(
        member=by.member, state=Assignment.State.OPEN, purpose__in=BLIND_PURPOSES
    )


def blind_note_ids(by: Actor) -> set[int]:
    return set(_open_blind_work(by).values_list("item__note_id", flat=True))


def unblinded(by: Actor, rows: QuerySet[Row], note: str) -> QuerySet[Row]:
    """`rows` without those of notes that `by` is blind to. `note` is the path to the note's id."""
    if by.member is None:
        return rows
    return rows.exclude(**{f"{note}__in": _open_blind_work(by).values("item__note_id")})


def expose(by: Actor, note_ids: Iterable[int]) -> None:
    """Call before showing what is not markup but tells of these notes: a prediction, or a question."""
    if by.member is None:
        return
    for some in _in_chunks(note_ids):
        with write():
            lock_member(by.member)
            if not blind_note_ids(by).isdisjoint(some):
                raise NotAllowed("You have this note to annotate. Submit your own work first.")
            exposures = [Exposure(member=by.member, note_id=note_id) for note_id in some]
            Exposure.objects.bulk_create(exposures, ignore_conflicts=True)


def reveal_items(by: Actor, item_ids: Iterable[int], as_frozen_in: GoldSet | None = None) -> None:
    """Call before showing these items' markup, or the labels that it gives them.

    The operator counts too, because files get passed round. A gold set shows no work that came after it.
    """
    submitted = Assignment.objects.filter(entry_id=OuterRef("pk"), latest__isnull=False)
    if as_frozen_in:
        submitted = submitted.filter(submissions__created_at__lte=as_frozen_in.created_at)
    correctable = Entry.objects.filter(
        Exists(submitted), batch__closed_at=None, batch__purpose__in=(Purpose.BLIND, Purpose.ASSISTED)
    )
    for some in _in_chunks(item_ids):
        with write():
            expose(by, Item.objects.filter(pk__in=some).values_list("note_id", flat=True))
            entry_ids = correctable.filter(item_id__in=some).order_by("pk").values_list("pk", flat=True)
            Reveal.objects.bulk_create([Reveal(entry_id=id) for id in entry_ids], ignore_conflicts=True)


def reveal(by: Actor, note_ids: Iterable[int]) -> None:
    """Call before showing a member the markup of every item of these notes."""
    for some in _in_chunks(note_ids) if by.member else ():
        expose(by, some)
        reveal_items(by, Item.objects.filter(note_id__in=some).values_list("pk", flat=True))


def _in_chunks(ids: Iterable[int]) -> Iterator[list[int]]:
    remaining = iter(set(ids))
    while some := list(islice(remaining, 5000)):
        yield some


def lock_member(member: Member) -> None:
    """Hold until the transaction ends, so that a reveal and a new blind assignment cannot cross."""
    _lock_member(member.pk)


@compiled_once
def _lock_member(member_id: int) -> QuerySet[Member, int]:
    return Member.objects.select_for_update(no_key=True).filter(pk=member_id).values_list("pk", flat=True)


def unexposed(member: Member, rows: QuerySet[Row], note: str) -> QuerySet[Row]:
    """`rows` that `member` could still annotate blind."""
    return rows.filter(~Exists(Exposure.objects.filter(member=member, note_id=OuterRef(note))))


def notes(by: Actor) -> QuerySet[Note]:
    """Researchers reach every note, annotators those given to them, adjudicators those in dispute too."""
    rows = Note.objects.filter(project=by.project)
    if by.holds("researcher"):
        return rows
    reachable = Q(Exists(own_assignments(by).filter(item__note_id=OuterRef("pk"))))
    return rows.filter(reachable | Q(Exists(adjudicable(by).filter(item__note_id=OuterRef("pk")))))


def read_note(by: Actor, note_id: int) -> Note:
    note = notes(by).select_related("patient").filter(pk=note_id).first()
    if note is None:
        raise Http404
    by.audit("read note", note_id=note.pk)
    return note


def own_assignments(by: Actor) -> QuerySet[Assignment]:
    if by.member is None or not by.holds("annotator"):
        return Assignment.objects.none()
    return _assignments_of(by.member.pk)


def own_assignment(by: Actor, assignment_id: int, *related: str, to_change: bool = False) -> Assignment:
    """One that is to change comes locked, and without its draft."""
    if by.member and by.holds("annotator"):
        for found in _assignment_of(by.member.pk, assignment_id, related=related, to_change=to_change):
            return found
    raise Http404


def _assignments_of(member_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(member=member_id).exclude(state=Assignment.State.WITHDRAWN)


@compiled_once
def _assignment_of(
    member_id: int, assignment_id: int, *, related: tuple[str, ...], to_change: bool
) -> QuerySet[Assignment]:
    rows = _assignments_of(member_id).filter(pk=assignment_id).select_related(*related)
    return rows.select_for_update(of=["self"], no_key=True).defer("draft") if to_change else rows


def assignments(by: Actor) -> QuerySet[Assignment]:
    """Everyone's work, for reports and exports."""
    by.require("researcher")
    return unblinded(by, Assignment.objects.filter(item__project=by.project), "item__note_id")


def resolutions(by: Actor) -> QuerySet[Resolution]:
    by.require("researcher", "adjudicator")
    return unblinded(by, Resolution.objects.filter(project=by.project), "item__note_id")


def adjudicable(by: Actor) -> QuerySet[Resolution]:
    """What `by` may decide: as a third person, or as one of the team in a consensus review."""
    if by.member is None:
        return Resolution.objects.none()
    reviews = Batch.objects.filter(
        entries__item_id=OuterRef("item_id"), is_consensus=True, closed_at__isnull=False
    )
    work = Assignment.objects.filter(item_id=OuterRef("item_id"), latest__isnull=False).exclude(
        purpose=Purpose.PRACTICE
    )
    is_third_person = ~Q(Exists(work.filter(member=by.member)))
    # The team cannot replace what a third person has decided.
    is_for_the_team = (
        Q(decided_how__in=("", How.IMPORTED))
        | Q(Exists(work.filter(member=OuterRef("adjudicator"))), decided_how=How.CONSENSUS)
        | Q(adjudicator=by.member, decided_how=How.CONSENSUS)
    )
    if by.holds("researcher", "adjudicator"):
        allowed = Q(Exists(reviews)) & (is_for_the_team | is_third_person)
    else:
        allowed = Q(Exists(reviews.filter(annotators=by.member))) & is_for_the_team
    if by.holds("adjudicator"):
        allowed |= is_third_person
    rows = Resolution.objects.filter(allowed, project=by.project).exclude(state=Resolution.State.WAITING)
    return unblinded(by, rows, "item__note_id")


def gold_items(by: Actor, gold_set: GoldSet) -> QuerySet[GoldItem]:
    by.require("researcher")
    rows = GoldItem.objects.filter(gold_set=gold_set, gold_set__project=by.project)
    return unblinded(by, rows, "item__note_id")


def is_blind_to_any(by: Actor, rows: QuerySet[Row], note: str) -> bool:
    """Whether a stored figure that was made from `rows` must be withheld from `by`."""
    return rows.filter(**{f"{note}__in": _open_blind_work(by).values("item__note_id")}).exists()
