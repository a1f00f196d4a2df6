from django.db import models


class Curve(models.Model):
    """How well some recipes learn one target from more and more examples."""

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="curves")
    gold_set = models.ForeignKey("annotation.GoldSet", models.CASCADE, related_name="+")
    job = models.ForeignKey("annotation.Job", models.SET_NULL, null=True, related_name="+")
    target = models.CharField(max_length=255)
    # [name, recipe] pairs.
    lines = models.JSONField()
    sizes = models.JSONField()
    repeats = models.PositiveIntegerField()
    # The AUCs whose smallest passing size is wanted.
    goals = models.JSONField()
    # Trials of tuning inside each draw.
    trials = models.PositiveIntegerField(default=0)
    on_test = models.BooleanField(default=False)
    # How many training examples there are to draw from, and what the draws are scored on.
    available = models.PositiveIntegerField(default=0)
    scored_on = models.TextField(blank=True)
    # A `staleness.Basis`.
    basis = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)


class Draw(models.Model):
    curve = models.ForeignKey(Curve, models.CASCADE, related_name="draws", db_index=False)
    line = models.PositiveSmallIntegerField()
    size = models.PositiveIntegerField()
    repeat = models.PositiveIntegerField()
    # Its AUC, or the reason why the fit failed.
    body = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["curve", "line", "size", "repeat"], name="one_draw")]
