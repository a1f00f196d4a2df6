from django.urls import path

from annotation.api.jobs import CancelJobView, JobListView, JobView
from annotation.views import audit, jobs

pages = [
    path("jobs/", jobs.jobs, name="jobs"),
    path("jobs/<int:job_id>/", jobs.job, name="job"),
    path("audit/", audit.audit, name="audit"),
]
api = [
    path("jobs/", JobListView.as_view(), name="api_jobs"),
    path("jobs/<int:job_id>/", JobView.as_view(), name="api_job"),
    path("jobs/<int:job_id>/cancel/", CancelJobView.as_view(), name="api_cancel_job"),
]
