from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.urls import reverse

from annotation.errors import UserError
from annotation.management.base import GoldnoteCommand
from annotation.models import Project
from goldnote.demo import entrance, study
from goldnote.serving.address import free_address
from goldnote.serving.supervisor import serve

_LOOPBACK = "127.0.0.1"


class Command(GoldnoteCommand):
    help = "Try Goldnote on a synthetic study, apart from your real data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port", type=int, default=8000, help="8000 by default; 0 takes any that is free"
        )

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        if not settings.IS_DEMO:
            raise UserError("The demo runs only in its own folder. Start it with `goldnote demo`.")
        free_address(_LOOPBACK, port)
        if not Project.objects.exists():
            study.build(lambda step: self.say(f"{step}..."))
        serve(host=_LOOPBACK, port=port, announce=self._announce)

    def _announce(self, url: str) -> None:
        self.stdout.write(f"The demo is running at {url}/")
        self.stdout.write(
            f"Enter it with this link:\n\n    {url}{reverse('demo')}?token={entrance.secret()}\n\n"
        )
        self.stdout.flush()
        self.say(f"Ctrl-C stops it. To start it afresh, delete {settings.HOME}.")
