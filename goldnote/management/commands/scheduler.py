from typing import Any

from annotation.management.base import GoldnoteCommand
from goldnote.logs import capture_everything
from goldnote.serving.scheduler import run_scheduler


class Command(GoldnoteCommand):
    help = "Run the scheduler alone, as in a container."

    def handle(self, *args: Any, **options: Any) -> None:
        capture_everything()
        run_scheduler()
