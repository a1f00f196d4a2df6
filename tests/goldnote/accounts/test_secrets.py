"""Two-step keys, the broker's certificate, and the address in one-time links."""

import json
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import pytest
import redis
from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.core.cache import cache
from django.urls import reverse

from tests import services
from tests.annotation.transfer.commands import goldnote
from tests.goldnote.accounts.signing_in import code_for, confirmed, is_signed_in, sign_in, turn_on_two_step
from tests.installation import Installation
from tests.stored import STORED

KEY, SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP", "5eed" * 20
READ_KEYS = """
import json
from allauth.mfa.utils import decrypt
rows = Authenticator.objects.order_by("pk").values_list("data", flat=True)
print(json.dumps([decrypt(data.get("secret") or data["seed"]) for data in rows]))
"""
BROKER_ANSWERS = "from goldnote.serving.health import broker_answers; print(int(broker_answers()))"


@pytest.fixture(autouse=True)
def _forget_used_codes():
    yield
    cache.clear()


def gives_code(name, code):
    client = sign_in(name)
    client.answer = client.post(reverse("mfa_authenticate"), {"code": code})
    return client


def database_in(backup):
    with zipfile.ZipFile(backup) as file:
        return file.read("database.sqlite3")


def test_two_step_keys_and_recovery_codes_are_stored_encrypted(cast):
    secret = turn_on_two_step("first")
    codes = Authenticator.objects.get(type="recovery_codes").wrap().get_unused_codes()
    assert secret not in str(list(Authenticator.objects.values_list("data")))
    assert is_signed_in(gives_code("first", codes[0]))
    assert not is_signed_in(gives_code("first", codes[0]))


def test_without_the_key_no_code_passes_until_the_operator_removes_the_second_step(cast, settings):
    secret = turn_on_two_step("first")
    recovery = Authenticator.objects.get(type="recovery_codes").wrap().get_unused_codes()[0]
    settings.SECRET_KEY = "another key"
    assert not is_signed_in(sign_in("first"))
    for code in (code_for(secret, steps_ahead=1), recovery):
        client = gives_code("first", code)
        assert not is_signed_in(client)
        assert "secret key has changed" in client.answer.text
    goldnote("account", "first", "--remove-two-step")
    assert is_signed_in(sign_in("first"))


@pytest.fixture
def plain_database(tmp_path):
    """A database of Goldnote 0.1, whose one account has two-step sign-in."""
    path = tmp_path / "goldnote.sqlite3"
    path.write_bytes(database_in(STORED[0] / "backup.zip"))
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("INSERT INTO auth_user VALUES (99, '', NULL, 0, 'keen', '', '', 0, 1, '2020-01-01', '')")
        old.executemany(
            "INSERT INTO mfa_authenticator (user_id, type, data, created_at) VALUES (99, ?, ?, '2020-01-01')",
            [("totp", json.dumps({"secret": KEY})), ("recovery_codes", json.dumps({"seed": SEED}))],
        )
    return path


def assert_holds_no_key(backup):
    assert [key for key in (KEY, SEED) if key.encode() in database_in(backup)] == []


@pytest.mark.slow
def test_an_upgrade_encrypts_the_keys_and_leaves_none_in_any_backup(plain_database):
    site = Installation(plain_database.parent)
    site.run("backup")
    before_upgrade, after = sorted(site.home.glob("backups/*.zip"))
    assert_holds_no_key(before_upgrade)
    assert_holds_no_key(after)
    assert site.python(READ_KEYS) == [KEY, SEED]


@pytest.mark.slow
def test_an_old_backups_keys_are_encrypted_as_it_is_restored(tmp_path, plain_database, stack):
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as old:
        old.write(plain_database, "database.sqlite3")
    site = Installation(tmp_path / "home", **stack)
    site.run("restore", tmp_path / "old.zip")
    assert site.python(READ_KEYS) == [KEY, SEED]
    backup = site.run("backup").strip()
    assert_holds_no_key(backup)
    said = Installation(tmp_path / "elsewhere").attempt("restore", backup).stderr
    assert "cannot sign in: keen" in said


def test_invitation_and_reset_links_begin_with_the_public_address(cast, settings):
    settings.PUBLIC_URL = "https://goldnote.example.org"
    User.objects.filter(username="researcher").update(is_superuser=True)
    client = confirmed(sign_in("researcher"))
    reset = client.post(reverse("manage_account", args=[cast.outsider.pk]), {"change": "reset-password"})
    invited = client.post(reverse("team", args=[cast.project.pk]), {"name": "newcomer", "roles": "annotator"})
    assert reset.context["link"].startswith("https://goldnote.example.org/accounts/password/")
    assert invited.context["link"].startswith("https://goldnote.example.org/join/")


@pytest.fixture
def tls_redis(tmp_path):
    """The port of a Redis whose self-signed certificate names only 127.0.0.1, and that certificate."""
    if not services.REDIS_SERVER:
        pytest.skip("needs Redis")
    port, key, certificate = services.free_port(), tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no".split()
    files = ["--tls-cert-file", certificate, "--tls-key-file", key, "--save", ""]
    with subprocess.Popen([services.REDIS_SERVER, *options, *files], stdout=subprocess.DEVNULL) as server:
        try:
            client = redis.Redis("127.0.0.1", port, ssl=True, ssl_ca_certs=str(certificate))
            services.wait_for(client.ping, seconds=30, ignoring=redis.ConnectionError)
            yield port, str(certificate)
        finally:
            server.kill()


@pytest.mark.slow
def test_redis_over_tls_needs_a_trusted_certificate_for_its_own_name(tmp_path, tls_redis):
    port, certificate = tls_redis
    home = Installation(tmp_path / "home").migrated().home

    def answers(host, query="", **variables):
        site = Installation(home, REDIS_URL=f"rediss://{host}:{port}/0{query}", **variables)
        return site.python(BROKER_ANSWERS)

    assert not answers("127.0.0.1")
    assert answers("127.0.0.1", SSL_CERT_FILE=certificate)
    assert not answers("localhost", SSL_CERT_FILE=certificate)
    assert answers("127.0.0.1", f"?ssl_ca_certs={certificate}")
    assert not answers("localhost", f"?ssl_ca_certs={certificate}")
