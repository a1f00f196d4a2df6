from django.db import models


class Split(models.TextChoices):
    TRAIN = "train", "Training"
    VALIDATION = "validation", "Validation"
    TEST = "test", "Test"


class Patient(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="patients", db_index=False)
    key = models.CharField(max_length=255)
    # The import named no patient, so this one stands for a single note.
    is_assumed = models.BooleanField(default=False)
    # Set once, when reserved or first frozen, and never moved.
    split = models.CharField(max_length=10, choices=Split, blank=True)
    index_date = models.DateField(null=True)
    # Patient-level labels from an imported table: label or question id to answers.
    answers = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_patient_a_key")]
