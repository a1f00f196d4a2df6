from allauth.account.signals import user_signed_up
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.forms import BaseForm, Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.database.transactions import write
from annotation.team.actions import accept_invitation, invited_member
from annotation.views.base import errors_on
from goldnote.accounts.forms import NewAccountForm


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    member = invited_member(token)
    if member is None:
        return render(request, "team/link_used.html", status=404)
    data = request.POST if request.method == "POST" else None
    sign_up = NewAccountForm(data)
    form: BaseForm = Form(data) if request.user.is_authenticated else sign_up
    if form.is_valid():
        with errors_on(form), write():
            user = request.user if isinstance(request.user, User) else sign_up.save()
            accept_invitation(token=token, user=user)
            if form is sign_up:
                user_signed_up.send(User, request=request, user=user)
            login(request, user, backend=settings.AUTHENTICATION_BACKENDS[0])
            return redirect("project", member.project_id)
    return render(request, "team/invitation.html", {"member": member, "form": form})
