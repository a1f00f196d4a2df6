import msgspec
from django.db import models

from models_app.evaluation.scores import UnitScores


class Evaluation(models.Model):
    """A version's scores on part of a gold set."""

    class On(models.TextChoices):
        VALIDATION = "validation", "Validation"
        TEST = "test", "Test"
        # The recipe, refitted on folds of the training and validation patients.
        FOLDS = "folds", "Cross-validation"

    version = models.ForeignKey("ModelVersion", models.CASCADE, related_name="evaluations", db_index=False)
    gold_set = models.ForeignKey("annotation.GoldSet", models.CASCADE, related_name="+")
    on = models.CharField(max_length=10, choices=On)
    # The unit of the headline scores, the plots and the outcomes.
    unit = models.CharField(max_length=10)
    # Read these through `by_unit`.
    scores = models.JSONField()
    remarks = models.JSONField(default=list)
    # A `staleness.Basis`.
    basis = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "gold_set", "on"], name="one_evaluation")]

    @property
    def by_unit(self) -> dict[str, UnitScores]:
        """The scores on each of "sentence", "note" and "patient" that could be scored."""
        return msgspec.convert(self.scores, dict[str, UnitScores])


class Outcome(models.Model):
    """What was predicted for one gold item that the model had not learned."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="outcomes")
    item = models.ForeignKey("annotation.Item", models.CASCADE, related_name="+")
    gold = models.JSONField()
    predicted = models.JSONField()
    probabilities = models.JSONField()
    # How sure the model was of its mistake, from 0 to 1. None where it was right.
    error = models.FloatField(null=True)


class LookAtTest(models.Model):
    """One scoring on the test patients. It outlives the model, so that the count never falls."""

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="looks_at_test")
    target = models.CharField(max_length=255)
    what = models.CharField(max_length=300)
    who = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)
