from django.db import models


class Job(models.Model):
    """Work for a worker. This row is the truth; a broker's message carries only its id."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey("Project", models.CASCADE, related_name="jobs")
    # Who asked. None is the operator, or Goldnote itself.
    member = models.ForeignKey("Member", models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=50)
    # Blank for a job that a command runs in its own process.
    queue = models.CharField(max_length=10, blank=True)
    title = models.CharField(max_length=300)
    parameters = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    progress = models.FloatField(default=0)
    step = models.CharField(max_length=300, blank=True)
    # A "message" is shown to the user when the job ends, and a "url" is where they go next.
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    # A run writes only while this is still its own number, so one that was given up on changes nothing.
    attempts = models.PositiveSmallIntegerField(default=0)
    # The host and process that claimed it.
    worker = models.CharField(max_length=100, blank=True)
    cancel_requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # The last sign of life while it runs; the last time that it was sent while it waits.
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    @property
    def pauses(self) -> int:
        """How many of its attempts ended because it made way for another job. Kept until it is done."""
        return int(self.result.get("pauses", 0))

    @property
    def is_over(self) -> bool:
        return self.state not in (self.State.WAITING, self.State.RUNNING)
