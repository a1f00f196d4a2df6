"""Two-step keys and recovery codes are stored encrypted under the secret key, which no backup holds."""

import base64
from typing import Any

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

_PREFIX = "fernet:"
# Where allauth keeps an app's key, and the seed of the recovery codes.
_SECRET_FIELDS = {"secret", "seed"}


def encrypt(text: str) -> str:
    return _PREFIX + _cipher().encrypt(text.encode()).decode()


def decrypt(stored: str) -> str:
    """Raises InvalidToken if it was encrypted under another secret key."""
    return _cipher().decrypt(stored.removeprefix(_PREFIX)).decode()


def encrypt_plain_keys(authenticators: QuerySet[Any]) -> None:
    """Goldnote 0.1 stored them unencrypted."""
    for pk, data in list(authenticators.values_list("pk", "data")):
        if plain := [name for name in _SECRET_FIELDS & data.keys() if not data[name].startswith(_PREFIX)]:
            authenticators.filter(pk=pk).update(data=data | {name: encrypt(data[name]) for name in plain})


def accounts_with_unreadable_keys() -> list[str]:
    names = set()
    for username, data in Authenticator.objects.values_list("user__username", "data"):
        try:
            for name in _SECRET_FIELDS & data.keys():
                decrypt(data[name])
        except InvalidToken:
            names.add(username)
    return sorted(names)


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("two-step keys", "", algorithm="sha256").digest()))
