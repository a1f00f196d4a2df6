"""Where allauth counts failed sign-ins, and notes the two-step codes that have been used."""

from typing import Any

from django.conf import settings
from django.core.cache.backends.filebased import FileBasedCache

from annotation.database.locking import locked


class Cache(FileBasedCache):
    def add(self, *args: Any, **kwargs: Any) -> bool:
        """allauth needs this to be atomic, and Django's file cache does not make it so."""
        with locked(settings.HOME / "cache.lock"):
            return super().add(*args, **kwargs)
