from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import UserError
from annotation.management.base import GoldnoteCommand
from annotation.models import Project
from annotation.projects.actions import create_project
from goldnote.archives.actions import LOADING
from goldnote.archives.loader import highest_ids_in_empty_project, opened_archive


class Command(GoldnoteCommand):
    help = "Make a project from an archive that export_project wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive", type=Path)
        parser.add_argument("--name", help="the new project's name; by default the one that it had")

    def handle(self, *args: Any, archive: Path, name: str | None, **options: Any) -> None:
        try:
            with archive.open("rb") as file, opened_archive(file) as (_, manifest):
                name = name or manifest.project
        except OSError as error:
            raise UserError(f"{archive} cannot be read: {error.strerror}.") from None
        if Project.objects.filter(name__iexact=name).exists():
            raise UserError(f'There is already a project named "{name}". Give another with --name.')
        by = create_project(user=None, name=name)
        try:
            parameters = {"path": str(archive.resolve()), "marks": highest_ids_in_empty_project(by.project)}
            result = self.run_job(by=by, **LOADING, parameters=parameters)
        except BaseException:
            by.project.delete()
            raise
        self.say(result["message"])
