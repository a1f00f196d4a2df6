"""What `annotation` tells the rest of Goldnote. Each is sent inside the change's transaction."""

from django.dispatch import Signal

# by, gold_set
gold_frozen = Signal()
# by, first_id, last_id: the project's notes with ids in that range are new
notes_imported = Signal()
# by, note_ids, patient_ids: sent before the rows are deleted
notes_erased = Signal()
# by, item_ids
items_resolved = Signal()
