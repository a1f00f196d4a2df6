from typing import Any

from annotation.management.base import GoldnoteCommand
from goldnote.accounts.auditing import audit
from goldnote.backups.restore import move_to_postgresql


class Command(GoldnoteCommand):
    help = "Copy the data folder's SQLite database to the empty one at DATABASE_URL. Stop the server first."

    def handle(self, *args: Any, **options: Any) -> None:
        move_to_postgresql()
        audit(None, "moved to PostgreSQL")
        self.say(
            "Moved. Keep DATABASE_URL set from now on, and delete the SQLite file once you have checked."
        )
