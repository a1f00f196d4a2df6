from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

patterns = [
    path("accounts/login/", LoginView.as_view(template_name="account/login.html"), name="account_login"),
    path("accounts/logout/", LogoutView.as_view(next_page="home"), name="account_logout"),
]
