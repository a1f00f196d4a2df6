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
    """How a difference was decided, for the item's annotators, and for when its phrase is disputed again."""

    resolution = models.ForeignKey("Resolution", models.CASCADE, related_name="rulings")
    # Blank for an answer about a whole note, which has no phrase.
    phrase_hash = models.CharField(max_length=32, db_index=True)
    # Which of the item's differences it was, as a `Place`. Null in the rows that version 0.1 wrote.
    place = models.JSONField(null=True)
    outcome = models.TextField()
    reason = models.TextField(blank=True)
