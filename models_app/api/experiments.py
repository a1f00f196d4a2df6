"""Tuning and learning curves."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import valid
from models_app import access
from models_app.api.models import OnGoldSetSerializer, ResearcherView, documented, gold_set_in
from models_app.engines.registry import ENGINES
from models_app.experiments.actions import CurveDesign, single_line, start_new_curve, start_tuning
from models_app.experiments.queries import summaries, trials_of
from models_app.models import Tuning
from models_app.versions import staleness


class StartedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    job = serializers.IntegerField(allow_null=True, help_text="The job to poll.")


class NewTuningSerializer(OnGoldSetSerializer):
    trials = serializers.IntegerField(default=25)
    minutes = serializers.IntegerField(default=30)
    strategy = serializers.ChoiceField(["search", "staged"], default="search")


class TuningSerializer(StartedSerializer):
    out_of_date = serializers.CharField(allow_blank=True, help_text="Why it is out of date, if it is.")
    trials = serializers.ListField(
        child=serializers.DictField(), help_text="Each with its `settings` and `score`."
    )


class NewCurveSerializer(OnGoldSetSerializer):
    target = serializers.CharField(max_length=255)
    kind = serializers.CharField(max_length=20, help_text=f"One of: {', '.join(ENGINES)}.")
    preset = serializers.CharField(max_length=50, default="default")
    sizes = serializers.ListField(child=serializers.IntegerField(), required=False)
    repeats = serializers.IntegerField(required=False)
    goals = serializers.ListField(child=serializers.FloatField(), required=False)
    trials = serializers.IntegerField(required=False, help_text="Of tuning inside each draw.")
    on_test = serializers.BooleanField(default=False, help_text="This is counted.")


class CurveSerializer(StartedSerializer):
    out_of_date = serializers.CharField(allow_blank=True, help_text="Why it is out of date, if it is.")
    scored_on = serializers.CharField(allow_blank=True)
    lines = serializers.DictField(
        help_text="Each method's `points`, `goals` and `advice`, from the draws so far."
    )


class Tune(ResearcherView):
    @documented("tune_model", request=NewTuningSerializer, responses={202: StartedSerializer})
    def post(self, request: Request, project_id: int, model_id: int) -> Response:
        model = get_object_or_404(access.models(self.by), pk=model_id)
        given = valid(NewTuningSerializer, request.data)
        gold_set = gold_set_in(self.by, given)
        tuning = start_tuning(by=self.by, model=model, gold_set=gold_set, **given)
        return Response({"id": tuning.pk, "job": tuning.job_id}, status=202)


class OneTuning(ResearcherView):
    @documented("read_tuning", responses=TuningSerializer)
    def get(self, request: Request, project_id: int, tuning_id: int) -> Response:
        tuning = get_object_or_404(Tuning, model__in=access.models(self.by), pk=tuning_id)
        shown = {"trials": trials_of(self.by, tuning), "out_of_date": staleness.of_tuning(tuning)}
        return Response({"id": tuning.pk, "job": tuning.job_id, **shown})


class Curves(ResearcherView):
    @documented("draw_curve", request=NewCurveSerializer, responses={202: StartedSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        given = valid(NewCurveSerializer, request.data)
        gold_set = gold_set_in(self.by, given)
        lines = single_line(self.by, given.pop("kind"), given.pop("target"), given.pop("preset"))
        curve = start_new_curve(by=self.by, design=CurveDesign(lines, **given), gold_set=gold_set)
        return Response({"id": curve.pk, "job": curve.job_id}, status=202)


class OneCurve(ResearcherView):
    @documented("read_curve", responses=CurveSerializer)
    def get(self, request: Request, project_id: int, curve_id: int) -> Response:
        curve = get_object_or_404(access.curves(self.by), pk=curve_id)
        shown = {"lines": summaries(self.by, curve), "out_of_date": staleness.of_curve(curve)}
        return Response({"id": curve.pk, "job": curve.job_id, "scored_on": curve.scored_on, **shown})
