from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from annotation.errors import UserError
from annotation.management.base import GoldnoteCommand
from goldnote.accounts import administration
from goldnote.accounts.first_account import first_account_path


class Command(GoldnoteCommand):
    help = "List accounts, print the link for the first one, or let somebody back in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="the account to change")
        parser.add_argument("--reset-password", action="store_true", help="print a one-time link")
        parser.add_argument("--remove-two-step", action="store_true")
        parser.add_argument("--make-administrator", action="store_true")
        parser.add_argument("--reactivate", action="store_true")
        parser.add_argument("--deactivate", action="store_true")

    def handle(self, *args: Any, name: str | None, **options: Any) -> None:
        changes = ("reset_password", "remove_two_step", "make_administrator", "reactivate", "deactivate")
        if bool(name) != any(options[change] for change in changes):
            raise UserError(
                "Name both an account and a change, as in: goldnote account NAME --reset-password"
            )
        if name:
            self._change(name, options)
        elif path := first_account_path():
            self.say("This link creates the first account:")
            self._print_link(path)
        else:
            for user in User.objects.order_by("username"):
                state = "administrator" if user.is_superuser else "active"
                self.stdout.write(f"{user.username}\t{state if user.is_active else 'deactivated'}")

    def _change(self, name: str, options: dict[str, Any]) -> None:
        user = User.objects.filter(username__iexact=name).first()
        if user is None:
            raise UserError(f'There is no account "{name}". `goldnote account` lists them.')
        if options["reactivate"] or options["deactivate"]:
            administration.set_active(by=None, user=user, is_active=not options["deactivate"])
        if options["make_administrator"]:
            administration.set_administrator(by=None, user=user, is_administrator=True)
        if options["remove_two_step"]:
            administration.remove_two_step(by=None, user=user)
        if options["reset_password"]:
            self._print_link(administration.reset_password(by=None, user=user))
        self.say(f"The account {user.username} was changed.")

    def _print_link(self, path: str) -> None:
        self.stdout.write(f"{settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{path}")
