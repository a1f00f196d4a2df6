"""A form that is sent twice, as by a double click, acts once and gets the same answer both times."""

import hashlib
import pickle
from base64 import urlsafe_b64encode
from collections.abc import Callable

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH

from annotation.database.locking import locked
from annotation.views.base import is_outcome

REMEMBERED_SECONDS = 60


def answer_once(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A response can hold a new session, token or link, so it is encrypted with a key from the request."""

    def middleware(request: HttpRequest) -> HttpResponse:
        key = _key_of(request)
        if key is None:
            return respond(request)
        name, cipher = hashlib.sha256(key).hexdigest(), Fernet(urlsafe_b64encode(key))
        locks = settings.HOME / "cache" / "locks"
        locks.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The repeat waits here for the first to finish. Forms share 256 locks, so that files do not pile up.
        with locked(locks / name[:2]):
            if kept := caches["forms"].get(name):
                earlier: HttpResponse = pickle.loads(cipher.decrypt(kept))
                return earlier
            response = respond(request)
            if is_outcome(response):
                caches["forms"].set(name, cipher.encrypt(pickle.dumps(response)), REMEMBERED_SECONDS)
            return response

    return middleware


def _key_of(request: HttpRequest) -> bytes | None:
    """Equal only for the same entries, sent from the same page in the same session.

    Django masks the CSRF token afresh for each page, so a form that is loaded again counts as a new one.
    """
    if request.method != "POST" or request.path.startswith("/api/"):
        return None
    if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
        return None
    cookies = [
        request.COOKIES.get(name) for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)
    ]
    files = [(file.name, file.size) for name in request.FILES for file in request.FILES.getlist(name)]
    sent = (settings.SECRET_KEY, cookies, request.get_full_path(), list(request.POST.lists()), files)
    return hashlib.sha256(ascii(sent).encode()).digest()
