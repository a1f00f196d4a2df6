"""What the import commands share."""

from collections.abc import Iterable
from pathlib import Path

from annotation.actions.transfers import job_for, left_out_of, open_transfer
from annotation.actor import Actor
from annotation.management.base import GoldnoteCommand
from annotation.text.markup import Record


class ImportCommand(GoldnoteCommand):
    def run_import(self, by: Actor, kind: str, paths: Iterable[Path], options: Record) -> None:
        transfer = open_transfer(by=by, kind=kind)
        result = self.run_job(
            by=by, **job_for(transfer, options, paths=[str(path.absolute()) for path in paths])
        )
        for entry in left_out_of(transfer):
            self.say(f"Left out: {entry}")
        for notice in result["notices"]:
            self.say(notice)
        self.stdout.write(result["message"])
