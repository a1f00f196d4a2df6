"""Audit rows for what belongs to no project: signing in, and changes to accounts."""

from typing import Any

from allauth.account import signals as account_signals
from allauth.mfa import signals as mfa_signals
from allauth.mfa.models import Authenticator
from allauth.socialaccount import signals as social_signals
from django.contrib.auth import signals
from django.contrib.auth.models import User
from django.dispatch import Signal, receiver
from django.http import HttpRequest

from annotation.models import AuditEntry


def audit(user: User | None, action: str, *, nobody: str = "operator", **details: object) -> None:
    """`nobody` is the name that is recorded when there is no user."""
    user_id, who = (user.pk, user.username) if user else (None, nobody)
    AuditEntry.objects.create(user_id=user_id, who=who, action=action, details=details)


_ACTIONS: dict[Signal, str] = {
    signals.user_logged_in: "signed in",
    signals.user_logged_out: "signed out",
    account_signals.user_signed_up: "created account",
    account_signals.password_changed: "changed password",
    mfa_signals.authenticator_added: "added two-step method",
    mfa_signals.authenticator_removed: "removed two-step method",
    mfa_signals.authenticator_reset: "made new recovery codes",
    mfa_signals.authentication_failed: "gave a wrong two-step code",
    social_signals.social_account_added: "linked single sign-on",
}


@receiver(list(_ACTIONS))
def _audit_signal(signal: Signal, request: HttpRequest, user: User | None = None, **sent: Any) -> None:
    who = user or getattr(request, "user", None)
    if isinstance(who, User):
        method = {"method": sent["authenticator"].get_type_display()} if sent.get("authenticator") else {}
        audit(who, _ACTIONS[signal], address=request.META.get("REMOTE_ADDR", ""), **method)


@receiver(mfa_signals.authenticator_used)
def _audit_recovery(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        audit(user, "used a recovery code", address=request.META.get("REMOTE_ADDR", ""))


@receiver(signals.user_login_failed)
def _audit_failure(credentials: dict[str, Any], request: HttpRequest | None = None, **_: Any) -> None:
    # An unknown user name may be a password typed into the wrong box, so it is not kept.
    user = User.objects.filter(username__iexact=credentials.get("username", "")).first()
    address = request.META.get("REMOTE_ADDR", "") if request else ""
    audit(user, "failed to sign in", nobody="unknown", address=address)
