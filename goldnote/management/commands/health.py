from typing import Any

from annotation.errors import UserError
from annotation.management.base import GoldnoteCommand
from goldnote.serving.health import broker_answers, database_answers


class Command(GoldnoteCommand):
    help = "Check that this host reaches the database and the broker."

    def handle(self, *args: Any, **options: Any) -> None:
        if not database_answers():
            raise UserError("The database does not answer.")
        if not broker_answers():
            raise UserError("The broker does not answer.")
        self.stdout.write("The database and the broker answer.")
