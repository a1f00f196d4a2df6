from django.db import models


class AuditEntry(models.Model):
    """Who did what. Plain values, not foreign keys, so that the row outlives what it names."""

    at = models.DateTimeField(auto_now_add=True)
    project_id = models.BigIntegerField(null=True)
    user_id = models.BigIntegerField(null=True)
    who = models.CharField(max_length=150)
    action = models.CharField(max_length=50)
    note_id = models.BigIntegerField(null=True)
    # Ids, names and counts: never note text, markup or search terms.
    details = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["project_id", "id"])]
