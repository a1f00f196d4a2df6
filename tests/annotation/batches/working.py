"""Short ways to make a batch and work through it."""

from django.urls import reverse

from annotation.assignments.allocation import next_assignment
from annotation.batches.actions import Pick, create_batch
from annotation.batches.staffing import Staffing
from annotation.text.markup import Markup


def notes_of(cast, count):
    return [cast.note(f"Cough for {days} days.") for days in range(count)]


def batch_of(cast, notes, team=None, *, per_item=2, balanced=True, overlap=0, rest_by=(), **options):
    annotators = tuple(who.member.pk for who in team or (cast.first, cast.second))
    return create_batch(
        by=cast.researcher,
        name="",
        picks=[Pick(note.pk) for note in notes],
        staffing=Staffing(annotators, per_item, balanced, overlap, rest_by),
        **options,
    )


def do_all(cast, who, markup=None, most=1000):
    """Hand in the same markup for every item that `who` is given. Returns the items' ids."""
    done = []
    while len(done) < most and (assignment := next_assignment(by=who)):
        cast.hand_in(who, assignment.item.note, markup or Markup())
        done.append(assignment.item_id)
    return done


def url(cast, name, *arguments):
    return reverse(name, args=[cast.project.pk, *arguments])


def reloaded(cast):
    """The cast, after a page has changed the project."""
    cast.project.refresh_from_db()
    return cast.project
