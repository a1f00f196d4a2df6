"""Signing in, with and without a second step."""

import time

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client
from django.urls import reverse

from tests.cast import PASSWORD


def sign_in(name, password=PASSWORD):
    client = Client()
    client.answer = client.post(reverse("account_login"), {"login": name, "password": password})
    return client


def is_signed_in(client):
    return client.get(reverse("session_state"), headers={"X-Background": "1"}).json()["user"] is not None


def confirmed(client):
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    return client


def code_for(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def turn_on_two_step(name):
    client, url = confirmed(sign_in(name)), reverse("mfa_activate_totp")
    secret = client.get(url).context["form"].secret
    assert client.post(url, {"code": code_for(secret)}, follow=True).status_code == 200
    return secret
