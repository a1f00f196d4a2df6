"""What `annotation` tells the rest of Goldnote. A change's signal is sent inside its transaction."""

from django.dispatch import Signal

# by, gold_set
gold_frozen = Signal()
# by, first_id, last_id: the project's notes with ids in that range are new
notes_imported = Signal()
# by: some notes have another patient, date or other detail
notes_corrected = Signal()
# by, note_ids, patient_ids: sent before the rows are deleted
notes_erased = Signal()
# job: notes were erased while it ran
job_overlapped_erasure = Signal()
# project: delete the files that its killed jobs left behind
scrubbing = Signal()
# by, item_ids
items_resolved = Signal()
# by: labels were merged, or a merge was undone
merges_changed = Signal()
