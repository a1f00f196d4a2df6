"""What people saw after a backup still bars them from blind work once it is restored."""

import shutil

import pytest

from tests.installation import Installation

IMPORTS = """
import json
from annotation.access.actor import Actor
from annotation.assignments.allocation import next_assignment
from annotation.formats.records import NoteRecord, TransferReport
from annotation.transfer.note_import import import_notes
from tests.exposures import see_markup
def actor(name):
    member = Member.objects.get(name=name)
    return Actor(member.project, member)
def import_later_note():
    records = [NoteRecord("later", "p9", "Imported later.")]
    import_notes(by=Actor(Project.objects.get()), records=records, report=TransferReport())
"""
BEFORE = """
from annotation.text.markup import Markup
from tests.cast import Cast
cast = Cast()
held, waiting = cast.note("Held.", key="held"), cast.note("Waiting.", key="waiting")
cast.note("Unseen.", key="unseen")
cast.batch([held], [cast.first, cast.second])
cast.hand_in(cast.second, held, Markup())
cast.researcher
"""
AFTER = """
Assignment.objects.filter(member__name="first").update(state="submitted")
import_later_note()
project = Project.objects.get()
project.members.create(name="newcomer", user=User.objects.create_user("newcomer"), is_researcher=True)
see_markup(actor("first"), Note.objects.exclude(key="unseen").values_list("pk", flat=True))
see_markup(actor("newcomer"), [Note.objects.get(key="waiting").pk])
"""
STATE = """
import_later_note()
print(json.dumps({
    "seen": sorted(f"{row.member} {row.note.key}" for row in Exposure.objects.all()),
    "given": bool(next_assignment(by=actor("first"))),
    "newcomer has access": Member.objects.filter(name="newcomer", is_active=True).exists(),
    "shown": [row.entry.item.note.key for row in Reveal.objects.all()],
}))
"""


@pytest.mark.slow
def test_nobody_is_given_blind_a_note_whose_markup_they_saw_after_the_backup(tmp_path, stack):
    site = Installation(tmp_path / "home", **stack)
    site.python(IMPORTS + BEFORE)
    backup = shutil.move(site.run("backup").strip(), tmp_path)
    site.python(IMPORTS + AFTER)
    site.run("restore", backup, "--replace")
    assert site.python(IMPORTS + STATE) == {
        "seen": ["first held", "first later", "first waiting", "newcomer waiting"],
        "given": False,
        "newcomer has access": False,
        "shown": ["held"],
    }
