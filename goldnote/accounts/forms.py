"""The forms that take a new password, in the same plain words."""

from typing import Any

from allauth.account import forms as allauth_forms
from django.contrib.auth import forms as django_forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import get_default_password_validators
from django.forms import Field


def _reword(password: Field, repeat: Field, label: str) -> None:
    password.label, repeat.label = label, f"{label} again"
    shortest = max(getattr(check, "min_length", 0) for check in get_default_password_validators())
    password.help_text = f"At least {shortest} characters. A few words that you use nowhere else will do."
    repeat.help_text = ""


class NewAccountForm(django_forms.UserCreationForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        username = self.fields["username"]
        username.help_text = "What you will type to sign in, such as your e-mail address. No spaces."
        username.error_messages["invalid"] = "Use only letters, digits and . _ - + @, with no spaces."
        _reword(self.fields["password1"], self.fields["password2"], "Password")


class ChoosePasswordForm(django_forms.SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        _reword(self.fields["new_password1"], self.fields["new_password2"], "New password")


class ChangePasswordForm(allauth_forms.ChangePasswordForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["oldpassword"].label = "Current password"
        _reword(self.fields["password1"], self.fields["password2"], "New password")
        for field in self.fields.values():
            field.widget.attrs.pop("placeholder", None)
