from allauth.socialaccount.helpers import render_authentication_error
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from requests import RequestException


@login_not_required
def to_provider(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Wraps allauth's view, which gives a server error when the provider is down."""
    try:
        response: HttpResponse = oidc.login(request, provider_id)
    except RequestException as error:
        response = render_authentication_error(request, provider_id, exception=error)
    return response
