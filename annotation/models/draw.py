from django.db import models


class Draw(models.Model):
    """A sample that is previewed before it becomes a batch."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="draws")
    name = models.CharField(max_length=200, blank=True)
    recipe = models.JSONField()
    staffing = models.JSONField()
    lexicon_version = models.ForeignKey("LexiconVersion", models.CASCADE, related_name="+")
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
    # The counts and the chosen items, once the job has read the notes.
    sample = models.JSONField(null=True)
    # What the project held then. If that changes, the counts and probabilities no longer hold.
    fingerprint = models.CharField(max_length=200, blank=True)
    batch = models.OneToOneField("Batch", models.CASCADE, null=True, related_name="draw")
