"""The administrator's account. Only someone who can read the server's output gets its link."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare, salted_hmac

from annotation.database.transactions import write
from goldnote.accounts.auditing import audit
from goldnote.accounts.forms import NewAccountForm


def first_account_path() -> str | None:
    """None once there has been an administrator. Accounts are never deleted, so the link works once."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    token = salted_hmac("first account", "", algorithm="sha256").hexdigest()[:40]
    # `reverse` would load every view into `serve`, which shows none. That costs 30 MB.
    return f"/accounts/first/{token}/"


@login_not_required
def first_account(request: HttpRequest, token: str) -> HttpResponse:
    with write():
        if not constant_time_compare(request.path, first_account_path() or ""):
            raise Http404
        form = NewAccountForm(request.POST or None)
        if not form.is_valid():
            return render(request, "account/first.html", {"form": form})
        form.instance.is_superuser = True
        user = form.save()
        audit(user, "created first account")
    login(request, user, backend=settings.AUTHENTICATION_BACKENDS[0])
    return redirect("home")
