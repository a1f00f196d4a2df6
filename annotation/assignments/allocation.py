"""Giving each annotator their next item, and offering again what was not finished."""

from collections.abc import Collection, Iterator
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.assignments.practice import standing_of
from annotation.assignments.resolution import settle
from annotation.database.compiled import compiled_once, insert, update
from annotation.database.transactions import write
from annotation.errors import Conflict, NotAllowed, UserError
from annotation.models import Assignment, Batch, Entry, Exposure, KeptPlace, Member, PoolMember, Purpose

State = Assignment.State
HOLDING = (State.OPEN, State.SUBMITTED)
# Moving a bookmark is a write, so it is put off until this many entries lie behind.
_BOOKMARK_STRIDE = 50
_CHUNK = 500

_lock_member = compiled_once(blinding.lock_member)


def next_assignment(*, by: Actor, besides: int = 0) -> Assignment | None:
    """The member's open assignment, or else a new one: of practice, a top-up, or the oldest batch."""
    member = by.require_member("annotator")
    with write():
        _lock_member(member.pk)
        if held := _open_besides(member.pk, besides):
            return min(held, key=lambda assignment: assignment.pk)
        seats = _seats(member)
        exam = _exam(seats)
        for seat in seats:
            if exam and not exam.has_passed and seat.batch.purpose != Purpose.PRACTICE:
                break
            if assignment := _claim(by, member, seat):
                return assignment
            if seat is exam and not seat.has_passed:
                _pass_if_earned(by, seat)
    return None


@compiled_once
def _open_besides(member_id: int, besides: int) -> QuerySet[Assignment]:
    """There are few. Asked for the oldest alone, PostgreSQL may walk everyone's work in order."""
    return Assignment.objects.filter(member=member_id, state=State.OPEN).exclude(pk=besides)


def is_held_back(member: Member) -> bool:
    """Whether a pass mark stands between the member and other work."""
    exam = _exam(_seats(member))
    return exam is not None and not exam.has_passed


def _exam(seats: list[PoolMember]) -> PoolMember | None:
    """Only the newest pass mark counts, so that someone who fell short can try again on new items."""
    return next((seat for seat in reversed(seats) if seat.batch.pass_mark is not None), None)


def _pass_if_earned(by: Actor, seat: PoolMember) -> None:
    if standing_of(seat.member, seat.batch, by.project.scheme).reaches_pass_mark:
        seat.has_passed = True
        seat.save(update_fields=["has_passed"])
        by.audit("passed practice", batch=seat.batch_id)


def entries_due_to(member: Member | None) -> QuerySet[Entry]:
    """Entries that may yet be given to the member blind: showing others' markup of them costs that."""
    return Entry.objects.filter(
        batch__pool__member=member,
        batch__closed_at=None,
        batch__purpose__in=(Purpose.BLIND, Purpose.ASSISTED),
        vacancies__gt=0,
    ).exclude(
        Exists(Assignment.objects.filter(member=member, entry_id=OuterRef("pk"), state=State.SUBMITTED))
    )


def items_left_for(member: Member, batch: Batch | None = None) -> int:
    """How many more items the member could be given, besides any that they have open."""
    batches = [batch] if batch else [seat.batch for seat in _seats(member)]
    return sum(_claimable(member, each).count() for each in batches)


def could_take(member: Member, batch: Batch) -> QuerySet[Entry]:
    """The batch's entries that the member may annotate, whether or not a place is vacant."""
    earlier = Assignment.objects.filter(member=member, item_id=OuterRef("item_id"))
    earlier = earlier.exclude(state=State.WITHDRAWN)
    if batch.asks_about or batch.purpose in (Purpose.SECOND_LOOK, Purpose.PRACTICE):
        earlier = earlier.filter(entry_id=OuterRef("pk"))
    entries = Entry.objects.filter(~Exists(earlier), batch=batch)
    if batch.purpose in (Purpose.SECOND_LOOK, Purpose.PRACTICE):
        return entries
    return blinding.unexposed(member, entries)


def _seats(member: Member) -> list[PoolMember]:
    """A top-up goes early, since it keeps finished items from adjudication and gold until it is done."""
    return sorted(
        _open_seats(member.pk),
        key=lambda seat: (seat.batch.purpose != Purpose.PRACTICE, not seat.batch.asks_about, seat.batch_id),
    )


@compiled_once
def _open_seats(member_id: int) -> QuerySet[PoolMember]:
    seats = PoolMember.objects.filter(member=member_id, batch__closed_at=None).select_related("batch")
    return seats.exclude(batch__purpose=Purpose.IMPORTED).defer("batch__recipe", "batch__description")


def _claimable(member: Member, batch: Batch) -> QuerySet[Entry]:
    return could_take(member, batch).filter(vacancies__gt=0).filter(vacancies__gt=_kept_for_others(member))


def _kept_for_others(member: Member) -> Coalesce:
    places = KeptPlace.objects.filter(entry_id=OuterRef("pk")).exclude(member=member)
    return Coalesce(Subquery(places.values("entry_id").annotate(kept=Count("*")).values("kept")), 0)


def _claim(by: Actor, member: Member, seat: PoolMember) -> Assignment | None:
    for entry in _candidates(member, seat):
        entry.vacancies -= 1
        # Whoever loses a race for a place updates no row, and looks again.
        if not update(entry, ["vacancies"], vacancies=entry.vacancies + 1):
            continue
        if entry.is_kept:  # type: ignore[attr-defined]
            KeptPlace.objects.filter(entry=entry, member=member).delete()
        if abs(entry.pk - seat.bookmark) > _BOOKMARK_STRIDE:
            PoolMember.objects.filter(pk=seat.pk).update(bookmark=entry.pk)
        entry.batch = seat.batch
        assignment = _open(by, member, entry)
        by.audit("took item", assignment=assignment.pk, batch=seat.batch_id)
        return assignment
    return None


def _candidates(member: Member, seat: PoolMember) -> Iterator[Entry]:
    """Entries from the bookmark on; then any that came free behind it, the member's own old ones last."""
    purpose, is_top_up = seat.batch.purpose, bool(seat.batch.asks_about)
    while ahead := _next_ahead(member.pk, seat.batch_id, seat.bookmark, purpose=purpose, is_top_up=is_top_up):
        yield ahead[0]
    if Entry.objects.filter(batch=seat.batch, vacancies__gt=0).exists():
        _free_useless_places(seat.batch)
        while entry := _offers(member, seat.batch).order_by("was_held", "pk").first():
            yield entry


def _offers(member: Member, batch: Batch) -> QuerySet[Any]:
    own_place = KeptPlace.objects.filter(entry_id=OuterRef("pk"), member=member)
    taken_back = Assignment.objects.filter(entry_id=OuterRef("pk"), member=member)
    return _claimable(member, batch).annotate(is_kept=Exists(own_place), was_held=Exists(taken_back))


@compiled_once
def _next_ahead(
    member_id: int, batch_id: int, bookmark: int, *, purpose: str, is_top_up: bool
) -> QuerySet[Entry]:
    # Stand-ins, with all that `could_take` looks at.
    batch = Batch(pk=batch_id, purpose=purpose, asks_about=["some"] * is_top_up)
    ahead = _offers(Member(pk=member_id), batch).filter(pk__gte=bookmark, was_held=False).order_by("pk")
    # People who ask at the same moment would otherwise all queue for one entry.
    return ahead.select_for_update(skip_locked=True, of=("self",), no_key=True)[:1]


def _free_useless_places(batch: Batch) -> None:
    """A place kept for someone who left, or who has since seen others' markup, goes to the pool."""
    useless = ~Q(member__in=active_pool(batch))
    if batch.purpose != Purpose.SECOND_LOOK:
        seen = Exposure.objects.filter(member=OuterRef("member"), note_id=OuterRef("entry__item__note_id"))
        useless |= Q(Exists(seen))
    if batch.purpose != Purpose.SECOND_LOOK and not batch.asks_about:
        done = Assignment.objects.filter(member=OuterRef("member"), item_id=OuterRef("entry__item_id"))
        useless |= Q(Exists(done.exclude(state=State.WITHDRAWN)))
    KeptPlace.objects.filter(useless, entry__batch=batch).delete()


def _open(by: Actor, member: Member, entry: Entry) -> Assignment:
    draft: dict[str, object] = {}
    if entry.batch.purpose == Purpose.SECOND_LOOK and not entry.batch.asks_about:
        blinding.show(by, by.project.items.all(), None, chosen=[entry.item_id])
        own = Assignment.objects.filter(member=member, item_id=entry.item_id, latest__isnull=False)
        draft = (
            entry.reference or own.order_by("latest_id").values_list("latest__body", flat=True).last() or {}
        )
    if entry.was_held:  # type: ignore[attr-defined]
        assignment = Assignment.objects.get(entry=entry, member=member)
        assignment.state = State.OPEN
        assignment.save(update_fields=["state", "updated_at"])
        return assignment
    is_unaided = entry.batch.purpose == Purpose.ASSISTED and entry.suggestions is None
    purpose = Purpose.BLIND if is_unaided else entry.batch.purpose
    return insert(Assignment(entry=entry, item_id=entry.item_id, member=member, purpose=purpose, draft=draft))


@write()
def pass_on(*, by: Actor, assignment: Assignment) -> None:
    """Call after a skip. The place goes back to the pool if someone else there could take it."""
    batch = assignment.entry.batch
    others = active_pool(batch).exclude(pk=assignment.member_id)
    if batch.purpose != Purpose.PRACTICE and batch.closed_at is None:
        entry = _locked([assignment.entry_id])[0]
        takers = sum(could_take(other, batch).filter(pk=entry.pk).exists() for other in others)
        entry.vacancies = max(entry.vacancies, min(takers, entry.wanted - _places_held(entry)))
        entry.save(update_fields=["vacancies"])
    settle(by=by, item_ids=[assignment.item_id])


@write()
def resume_skipped(*, by: Actor, assignment: Assignment) -> None:
    """Reopen the member's own skipped item, unless someone else has taken their place."""
    member = by.require_member("annotator")
    list(blinding.lock_member(member.pk))
    entry = _locked([assignment.entry_id])[0]
    assignment.refresh_from_db(fields=["state"])
    if assignment.member_id != member.pk or assignment.state != State.SKIPPED:
        return
    free = entry.wanted - _places_held(entry)
    if entry.batch.closed_at or free <= entry.kept_places.count():
        raise Conflict("This item has gone to someone else, or its batch is closed.")
    is_blind = assignment.purpose in blinding.BLIND_PURPOSES
    if is_blind and not blinding.unexposed(member, Entry.objects.filter(pk=entry.pk)).exists():
        raise NotAllowed("You have seen other people's markup of this note, so you cannot annotate it now.")
    entry.vacancies = min(entry.vacancies, free - 1)
    entry.save(update_fields=["vacancies"])
    assignment.state = State.OPEN
    assignment.save(update_fields=["state", "updated_at"])
    settle(by=by, item_ids=[assignment.item_id])


@write()
def offer_again(*, by: Actor, assignment_ids: Collection[int], to: Member | None = None) -> int:
    """Put the places of open or skipped assignments on offer, to the pool or to one member. Drafts stay."""
    by.require("researcher")
    rows = Assignment.objects.filter(pk__in=assignment_ids, item__project=by.project)
    return _release(by, rows, to)


@write()
def release_work_of(
    *, by: Actor, member: Member, batch: Batch | None = None, to: Member | None = None
) -> int:
    """Take a member out of one open batch, or of all. Submitted work stays; the rest is offered again."""
    by.require("researcher")
    list(blinding.lock_member(member.pk))
    batches = Batch.objects.filter(project=by.project, closed_at=None).exclude(purpose=Purpose.IMPORTED)
    if batch:
        batches = batches.filter(pk=batch.pk)
    theirs = list(batches.filter(annotators=member))
    places = KeptPlace.objects.filter(member=member, entry__batch__in=batches)
    entry_ids = list(places.values_list("entry_id", flat=True))
    places.delete()
    PoolMember.objects.filter(member=member, batch__in=batches).delete()
    if to:
        for left in theirs:
            join_pool(by=by, batch=left, member=to)
        _keep_for(to, entry_ids)
    released = _release(by, Assignment.objects.filter(member=member, entry__batch__in=batches), to)
    by.audit("released work", member=member.name, batches=[left.pk for left in theirs])
    return released


@write()
def join_pool(*, by: Actor, batch: Batch, member: Member) -> None:
    by.require("researcher")
    require_annotators(by, [member])
    if batch.closed_at or batch.purpose == Purpose.IMPORTED:
        raise UserError(f"{batch} is closed, so nobody can join it.")
    _, is_new = PoolMember.objects.get_or_create(batch=batch, member=member)
    if is_new:
        if batch.purpose == Purpose.PRACTICE:
            batch.entries.update(wanted=F("wanted") + 1, vacancies=F("vacancies") + 1)
        by.audit("added annotator to batch", batch=batch.pk, member=member.name)


def require_annotators(by: Actor, members: Collection[Member]) -> None:
    annotators = Member.objects.active().filter(project=by.project, is_annotator=True)
    for member in members:
        if member not in annotators:
            raise UserError(f"{member} is not one of this project's active annotators.")


def active_pool(batch: Batch) -> QuerySet[Member]:
    return Member.objects.active().filter(pools__batch=batch, is_annotator=True)


def _release(by: Actor, rows: QuerySet[Assignment], to: Member | None) -> int:
    rows = rows.filter(state__in=(State.OPEN, State.SKIPPED), entry__batch__closed_at=None)
    entry_ids = sorted(set(rows.values_list("entry_id", flat=True)))
    released = 0
    for some in in_chunks(entry_ids):
        entries = _locked(some)
        rows.filter(entry_id__in=some, state=State.OPEN).update(state=State.WITHDRAWN)
        for entry in entries:
            vacancies = max(entry.wanted - _places_held(entry), 0)
            released += vacancies - entry.vacancies
            entry.vacancies = vacancies
        Entry.objects.bulk_update(entries, ["vacancies"])
        settle(by=by, item_ids={entry.item_id for entry in entries})
    if to:
        for batch in Batch.objects.filter(entries__pk__in=entry_ids).distinct():
            join_pool(by=by, batch=batch, member=to)
        _keep_for(to, entry_ids)
    if released:
        by.audit("offered work again", places=released, to=to.name if to else None)
    return released


def _keep_for(member: Member, entry_ids: list[int]) -> None:
    for some in in_chunks(entry_ids):
        for batch in Batch.objects.filter(entries__pk__in=some).distinct():
            free = _claimable(member, batch).filter(pk__in=some).values_list("pk", flat=True)
            places = [KeptPlace(entry_id=entry_id, member=member) for entry_id in free]
            KeptPlace.objects.bulk_create(places, ignore_conflicts=True)


def _locked(entry_ids: list[int]) -> list[Entry]:
    entries = Entry.objects.filter(pk__in=entry_ids).select_for_update(no_key=True)
    return list(entries.defer("suggestions", "reference").order_by("pk"))


def _places_held(entry: Entry) -> int:
    return entry.assignments.filter(state__in=HOLDING).count()


def in_chunks(ids: list[int]) -> Iterator[list[int]]:
    for start in range(0, len(ids), _CHUNK):
        yield ids[start : start + _CHUNK]
