from django.db import models


class Exposure(models.Model):
    """This member has seen markup, a prediction or a question on this note, and cannot annotate it blind."""

    # None in the rows that version 0.1 wrote for the operator, who is barred from nothing.
    member = models.ForeignKey("Member", models.CASCADE, null=True, related_name="exposures", db_index=False)
    note = models.ForeignKey("Note", models.CASCADE, related_name="exposures")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "note"], name="one_exposure_a_note")]


class FormerExposure(models.Model):
    """An exposure to a note that has been removed. It holds again for any note that comes with that text."""

    member = models.ForeignKey("Member", models.CASCADE, related_name="former_exposures")
    # As in `Erasure`: a random key, and the digest of the note's `text_hash` under it.
    key = models.CharField(max_length=32)
    text = models.CharField(max_length=32, db_index=True)


class Reveal(models.Model):
    """Work that was submitted on this entry has been shown, so no later correction counts for agreement."""

    entry = models.OneToOneField("Entry", models.CASCADE, related_name="reveal")
