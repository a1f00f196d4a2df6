from django.urls import URLPattern, path

from annotation.api.agreement import AgreementReport
from annotation.views import agreement

pages: list[URLPattern] = [
    path("agreement/", agreement.report, name="agreement"),
    path("agreement/download/", agreement.download, name="agreement_download"),
    path("agreement/sites/", agreement.sites, name="agreement_sites"),
    *(
        path(f"agreement/{tab}/", agreement.report, {"tab": tab}, name=f"agreement_{tab}")
        for tab in agreement.TABS
        if tab != "overview"
    ),
]
api: list[URLPattern] = [path("agreement/", AgreementReport.as_view(), name="api_agreement")]
