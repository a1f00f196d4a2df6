"""A worker's child, for a job that needs a process of its own. Having no `help`, it is not listed."""

from argparse import ArgumentParser
from typing import Any

from annotation.jobs.running import run_claimed
from annotation.management.base import GoldnoteCommand
from goldnote.logs import capture_everything, discard_raw_output


class Command(GoldnoteCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("worker")
        parser.add_argument("queue")

    def handle(self, *args: Any, worker: str, queue: str, **options: Any) -> None:
        capture_everything()
        discard_raw_output()
        run_claimed(worker, queue)
