import os
import sys

import django
from django.core.management import call_command, execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "goldnote.settings")
    django.setup()
    call_command("migrate", verbosity=0, skip_checks=True)
    execute_from_command_line(["goldnote", *sys.argv[1:]])
