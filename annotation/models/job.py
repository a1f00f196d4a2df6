from django.db import models


class _WithoutChunks(models.Manager["Job"]):
    def get_queryset(self) -> models.QuerySet["Job"]:
        return super().get_queryset().filter(parent=None)


class Job(models.Model):
    """Work for a worker. This row is the truth; a broker's message carries only its id."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.WAITING, State.RUNNING)

    project = models.ForeignKey("Project", models.CASCADE, related_name="jobs")
    # Who asked. None is the operator, or Goldnote itself.
    member = models.ForeignKey("Member", models.SET_NULL, null=True, related_name="+")
    # A chunk is part of its parent's work. Only the job runtime sees chunks.
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    # To users such a job is running, but only its chunks hold workers.
    awaits_chunks = models.BooleanField(default=False)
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
    # How often it has been claimed, and how often its process then died.
    attempts = models.PositiveSmallIntegerField(default=0)
    interruptions = models.PositiveSmallIntegerField(default=0)
    # Who claimed it. A run writes only while this is its own name, so an abandoned run changes nothing.
    worker = models.CharField(max_length=100, blank=True)
    cancel_requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # The last sign of life while it runs; the last time that it was sent while it waits.
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = _WithoutChunks()
    with_chunks = models.Manager["Job"]()

    @classmethod
    def on_workers(cls) -> models.QuerySet["Job"]:
        """The jobs and chunks that a process is running now."""
        return cls.with_chunks.filter(state=cls.State.RUNNING, awaits_chunks=False)

    def chunks(self) -> models.QuerySet["Job"]:
        return Job.with_chunks.filter(parent=self)

    @property
    def is_over(self) -> bool:
        return self.state not in self.UNFINISHED
