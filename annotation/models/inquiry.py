from django.db import models


class Inquiry(models.Model):
    """An annotator's question to the adjudicator. Only the asker sees the answer."""

    assignment = models.ForeignKey("Assignment", models.CASCADE, related_name="inquiries")
    # The passage that it is about. Both are null where it is about the whole item.
    start = models.PositiveIntegerField(null=True)
    end = models.PositiveIntegerField(null=True)
    question = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    answer = models.TextField(blank=True)
    answered_by = models.ForeignKey("Member", models.SET_NULL, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True)
