"""What Goldnote's commands share: results on standard output, everything else on standard error."""

from typing import Any

from django.core.management import BaseCommand, CommandError
from rich.console import Console
from rich.progress import Progress

from annotation.access.actor import Actor
from annotation.errors import UserError
from annotation.jobs.actions import record_job
from annotation.jobs.registry import Result
from annotation.jobs.running import run_job
from annotation.models import Job


class GoldnoteCommand(BaseCommand):
    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except UserError as error:
            raise CommandError(str(error)) from None

    def say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def run_job(self, *, by: Actor, kind: str, title: str, parameters: dict[str, Any]) -> Result:
        """Run a job here and now, with a progress bar."""
        job = record_job(by=by, kind=kind, title=title, parameters=parameters)
        console = Console(stderr=True, markup=False)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("", total=1)
            run_job(job.pk, lambda share, step: bar.update(task, completed=share, description=step))
        job.refresh_from_db()
        if job.state != Job.State.DONE:
            raise UserError(job.error or "The job was cancelled.")
        result: Result = job.result
        return result
