from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from annotation.errors import UserError
from annotation.management.base import GoldnoteCommand
from goldnote.accounts.auditing import audit
from goldnote.backups.backup import backup_path, save_backup
from goldnote.database_check import holds_data


class Command(GoldnoteCommand):
    help = "Save every project, account and model to one file, while people work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("-o", "--output", type=Path, help="by default, a new file in the backup folder")

    def handle(self, *args: Any, output: Path | None, **options: Any) -> None:
        # A scheduled command that lacks the server's variables would otherwise save an empty Goldnote.
        if not holds_data():
            raise UserError(
                f"There is nothing to back up: {settings.HOME} has no account or project. "
                "Give this command the same GOLDNOTE_HOME and DATABASE_URL as the server."
            )
        if output is None:
            output = backup_path("manual")
        elif output.is_dir():
            output /= backup_path("manual").name
        if output.exists():
            raise UserError(f"{output} already exists. Choose another name.")
        save_backup(output)
        audit(None, "took backup", file=output.name)
        self.stdout.write(str(output))
