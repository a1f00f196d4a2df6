"""Creating and revoking API tokens, and authenticating requests with them."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from annotation.database.transactions import write
from goldnote.accounts.auditing import audit
from goldnote.models import ApiToken


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


@write()
def create_token(*, user: User, name: str, days: int) -> str:
    """Returns the secret, which is not stored and so can be shown only once."""
    secret = f"goldnote_{secrets.token_urlsafe(32)}"
    token = ApiToken.objects.create(
        user=user, name=name, token_hash=_hash(secret), expires_at=timezone.now() + timedelta(days=days)
    )
    audit(user, "created API token", token=token.pk, days=days)
    return secret


@write()
def revoke_tokens(*, by: User | None, tokens: QuerySet[ApiToken]) -> None:
    for token in tokens.filter(revoked_at=None):
        token.revoked_at = timezone.now()
        token.save()
        audit(by, "revoked API token", token=token.pk, account=token.user.username)


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = ApiToken.objects.select_related("user").filter(token_hash=_hash(key)).first()
        if token is None or not token.is_live or not token.user.is_active:
            raise AuthenticationFailed("This token is unknown, expired or revoked.")
        return token.user, token
