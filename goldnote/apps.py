from importlib import import_module

from django.apps import AppConfig

# Importing these sets Celery up, and connects the signal receivers.
_AT_START = ("celery", "accounts.auditing", "accounts.idle", "archives.actions", "backups.moved_database")


class GoldnoteConfig(AppConfig):
    name = "goldnote"

    def ready(self) -> None:
        for module in _AT_START:
            import_module(f"goldnote.{module}")
