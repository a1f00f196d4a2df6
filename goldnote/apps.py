from importlib import import_module

from django.apps import AppConfig


class GoldnoteConfig(AppConfig):
    name = "goldnote"

    def ready(self) -> None:
        import_module("goldnote.celery")
