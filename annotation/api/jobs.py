from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access.actor import Actor
from annotation.api.base import ProjectAPIView
from annotation.jobs.actions import cancel_job
from annotation.jobs.status import statuses, visible_jobs
from annotation.models import Job

NEWEST = 200


class JobSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    title = serializers.CharField()
    state = serializers.ChoiceField(Job.State.choices)
    is_over = serializers.BooleanField()
    progress = serializers.FloatField(help_text="From 0 to 1.")
    step = serializers.CharField(allow_blank=True)
    message = serializers.CharField(help_text="Where it stands, in words.")
    result = serializers.DictField(help_text="When it is done: a `message`, and a `url` for what it made.")
    error = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


def job_response(by: Actor, job: Job, status: int = 202) -> Response:
    """The answer of a call that starts a job."""
    return Response(JobSerializer(statuses(by, [job])[0]).data, status=status)


class JobListView(ProjectAPIView):
    @extend_schema(operation_id="list_jobs", tags=["jobs"], responses=JobSerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        """The 200 newest jobs."""
        jobs = statuses(self.by, list(visible_jobs(self.by)[:NEWEST]))
        return Response(JobSerializer(jobs, many=True).data)


class JobView(ProjectAPIView):
    @extend_schema(operation_id="read_job", tags=["jobs"], responses=JobSerializer)
    def get(self, request: Request, project_id: int, job_id: int) -> Response:
        """A job's progress. Ask again until `is_over`."""
        return job_response(self.by, get_object_or_404(visible_jobs(self.by), pk=job_id), 200)


class CancelJobView(ProjectAPIView):
    @extend_schema(operation_id="cancel_job", tags=["jobs"], request=None, responses=JobSerializer)
    def post(self, request: Request, project_id: int, job_id: int) -> Response:
        """A waiting job ends now, a running one at its next step."""
        job = get_object_or_404(visible_jobs(self.by), pk=job_id)
        cancel_job(by=self.by, job=job)
        return job_response(self.by, job, 200)
