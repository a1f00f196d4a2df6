from django.db import models


class Item(models.Model):
    """What is annotated: a whole note, or one sentence of it. Batches share it."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="items")
    note = models.ForeignKey("Note", models.CASCADE, related_name="items", db_index=False)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    is_sentence = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["note", "start", "end"], name="one_item_a_range"),
            models.CheckConstraint(condition=models.Q(start__lt=models.F("end")), name="item_is_not_empty"),
        ]
