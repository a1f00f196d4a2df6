from importlib import import_module

from django.apps import AppConfig


class GoldnoteConfig(AppConfig):
    name = "goldnote"

    def ready(self) -> None:
        for module in (
            "celery",
            "accounts.auditing",
            "accounts.idle",
            "archives.actions",
            "backups.moved_database",
        ):
            import_module(f"goldnote.{module}")
