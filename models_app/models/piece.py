from django.db import models


class Piece(models.Model):
    """Part of a long job that any worker may take. The row goes when the work is stored."""

    job = models.ForeignKey("annotation.Job", models.CASCADE, related_name="pieces")
    holder = models.ForeignKey("annotation.Job", models.SET_NULL, null=True, related_name="+")
    body = models.JSONField()
