from django.db import models


class Tuning(models.Model):
    """A search for a model's settings, scored on validation."""

    model = models.ForeignKey("Model", models.CASCADE, related_name="tunings")
    gold_set = models.ForeignKey("annotation.GoldSet", models.CASCADE, related_name="+")
    job = models.ForeignKey("annotation.Job", models.SET_NULL, null=True, related_name="+")
    # The recipe that the search starts from.
    body = models.JSONField()
    strategy = models.CharField(max_length=20)
    most_trials = models.PositiveIntegerField()
    most_minutes = models.PositiveIntegerField()
    # The items that each trial is scored on, in words.
    scored_on = models.TextField(blank=True)
    # A `staleness.Basis`.
    basis = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)


class Trial(models.Model):
    tuning = models.ForeignKey(Tuning, models.CASCADE, related_name="trials", db_index=False)
    number = models.PositiveIntegerField()
    body = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tuning", "number"], name="one_trial_a_number")]
