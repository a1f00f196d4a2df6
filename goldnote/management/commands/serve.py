from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation.management.base import GoldnoteCommand
from goldnote.accounts.first_account import first_account_path
from goldnote.serving.address import add_address_options
from goldnote.serving.supervisor import serve


class Command(GoldnoteCommand):
    help = "Run the web server, the workers and the scheduler."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        serve(host=host, port=port, announce=self._announce)

    def _announce(self, url: str) -> None:
        self.stdout.write(f"Goldnote is running at {url}/")
        if path := first_account_path():
            self.stdout.write(
                f"Create the first account with this link, which works once:\n\n    {url}{path}\n\n"
            )
        self.stdout.flush()
        self.say(f"Its data is in {settings.HOME}. Ctrl-C stops it.")
