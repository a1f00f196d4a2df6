import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="goldnote-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["GOLDNOTE_HOME"] = _home

from goldnote.settings import *  # noqa: E402, F403

ALLOWED_HOSTS = ["testserver", "127.0.0.1", "localhost"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
