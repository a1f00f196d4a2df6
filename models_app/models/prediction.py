from django.db import models


class Prediction(models.Model):
    version = models.ForeignKey("ModelVersion", models.CASCADE, related_name="predictions", db_index=False)
    note = models.ForeignKey("annotation.Note", models.CASCADE, related_name="predictions")
    # The predicted answer. Several are joined by "; ".
    label = models.TextField()
    # One for each of the target's answers.
    probabilities = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "note"], name="one_prediction_a_note")]


class PatientPrediction(models.Model):
    """The predictions for a patient's notes in the window, rolled up."""

    version = models.ForeignKey("ModelVersion", models.CASCADE, related_name="patients", db_index=False)
    patient = models.ForeignKey("annotation.Patient", models.CASCADE, related_name="predictions")
    label = models.TextField()
    # Empty where no note was in the window.
    probabilities = models.JSONField()
    notes = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "patient"], name="one_prediction_a_patient")
        ]
