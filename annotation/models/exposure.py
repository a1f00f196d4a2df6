from django.db import models


class Exposure(models.Model):
    """This member has seen others' markup of this note, and so can never annotate it blind."""

    # None for the operator, who is barred from nothing, but after whom no correction counts for agreement.
    member = models.ForeignKey("Member", models.CASCADE, null=True, related_name="exposures", db_index=False)
    note = models.ForeignKey("Note", models.CASCADE, related_name="exposures")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "note"], name="one_exposure_a_note")]
