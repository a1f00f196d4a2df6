from annotation.access import blinding


def see_markup(by, note_ids):
    """Have `by` look at these notes, and at the markup of all their items."""
    notes = blinding.show(by, by.project.notes.all(), None, chosen=note_ids)
    blinding.show(by, by.project.items.filter(note__in=notes), None)
