"""Django's sessions in the database, with a cheaper read, which every request makes."""

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotation.database.compiled import compiled_once


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        for session in _sessions(self.session_key or ""):
            if session.expire_date > timezone.now():
                return session
        self._session_key = None
        return None


@compiled_once
def _sessions(key: str) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key)
