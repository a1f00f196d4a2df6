from allauth.mfa.utils import is_mfa_enabled
from django import template
from django.conf import settings
from django.contrib.auth.models import User

register = template.Library()


@register.filter
def owes_two_step(user: User) -> bool:
    return settings.REQUIRE_TWO_STEP and user.has_usable_password() and not is_mfa_enabled(user)
