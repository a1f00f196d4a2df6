from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.access.visibility import operator_for
from annotation.management.base import GoldnoteCommand
from goldnote.archives.actions import EXPORTING


class Command(GoldnoteCommand):
    help = "Write a whole project to one archive, for another server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("-o", "--output", type=Path, required=True, help="the ZIP file to write")

    def handle(self, *args: Any, project: str, output: Path, **options: Any) -> None:
        result = self.run_job(
            by=operator_for(project), **EXPORTING, parameters={"path": str(output.resolve())}
        )
        self.say(result["message"])
