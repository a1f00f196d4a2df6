from importlib import import_module

from django.apps import AppConfig


class ModelsConfig(AppConfig):
    name = "models_app"

    def ready(self) -> None:
        import_module("models_app.receivers")
