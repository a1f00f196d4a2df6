from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.auth.models import User
from django.db.models import QuerySet

from annotation.database.compiled import compiled_once


class Backend(AuthenticationBackend):  # type: ignore[misc]
    """allauth's backend, with a cheaper query for the user, which every request runs."""

    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active_user(user_id)), None)


@compiled_once
def _active_user(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id, is_active=True)
