from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import GoldnoteCommand
from goldnote.accounts.auditing import audit
from goldnote.backups.restore import restore_backup


class Command(GoldnoteCommand):
    help = "Bring back a backup, on SQLite or PostgreSQL. Stop the server first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path)
        parser.add_argument("--replace", action="store_true", help="back up what is here, then replace it")

    def handle(self, *args: Any, backup: Path, replace: bool, **options: Any) -> None:
        for remark in restore_backup(backup, replace=replace):
            self.say(remark)
        audit(None, "restored backup", file=backup.name)
        self.say("Restored.")
