"""Runs a job in a worker's child process. It has no `help`, so the list of commands leaves it out."""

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
