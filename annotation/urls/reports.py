from django.urls import path

from annotation.api.reports import AgreementReport
from annotation.views import reports

pages = [
    path("agreement/", reports.report, name="agreement"),
    path("agreement/download/", reports.download, name="agreement_download"),
    path("agreement/sites/", reports.sites, name="agreement_sites"),
    *(
        path(f"agreement/{tab}/", reports.report, {"tab": tab}, name=f"agreement_{tab}")
        for tab in reports.TABS
        if tab != "overview"
    ),
]
api = [path("agreement/", AgreementReport.as_view(), name="api_agreement")]
