from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from goldnote.accounts.first_account import first_account

patterns = [
    path("accounts/first/<str:token>/", first_account, name="first_account"),
    path("accounts/login/", LoginView.as_view(template_name="account/login.html"), name="account_login"),
    path("accounts/logout/", LogoutView.as_view(next_page="home"), name="account_logout"),
]
