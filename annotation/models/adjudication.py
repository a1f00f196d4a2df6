from django.db import models


class Adjudication(models.Model):
    """The work on an item's latest dispute."""

    resolution = models.OneToOneField("Resolution", models.CASCADE, related_name="adjudication")
    # Who last worked on it.
    member = models.ForeignKey("Member", models.SET_NULL, null=True, related_name="+")
    # A copy of what is compared, so that work which arrives later cannot spoil the draft. The parties
    # are {"name", "markup"}, in shuffled order; the earlier decision has no name.
    parties = models.JSONField()
    submissions = models.ManyToManyField("Submission", related_name="+")
    revision = models.PositiveIntegerField(default=0)
    last_request = models.CharField(max_length=64, blank=True)
    # The result so far. Null until the first edit.
    draft = models.JSONField(null=True)
    # A difference's id to its {"choice", "reason"}.
    decisions = models.JSONField(default=dict)
    is_finished = models.BooleanField(default=False)
    seconds = models.FloatField(default=0)
    updated_at = models.DateTimeField(auto_now=True)


class Ruling(models.Model):
    """How a phrase was decided, to be shown when it is in dispute again."""

    resolution = models.ForeignKey("Resolution", models.CASCADE, related_name="rulings")
    phrase_hash = models.CharField(max_length=32, db_index=True)
    outcome = models.TextField()
    reason = models.TextField(blank=True)
