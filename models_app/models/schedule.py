from django.db import models


class FreezeSchedule(models.Model):
    """The project has a gold set frozen each time this many more items are resolved."""

    project = models.OneToOneField("annotation.Project", models.CASCADE, related_name="freeze_schedule")
    every = models.PositiveIntegerField()
    # The shares for patients who have no split yet.
    split = models.CharField(max_length=30)
    # When a freeze was last asked for, so that one which fails is not asked for again at once.
    asked_at = models.DateTimeField(null=True)
