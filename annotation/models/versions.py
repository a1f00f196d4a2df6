"""Schemes, guidelines and lexicons change by adding a version; none is ever edited."""

from functools import cached_property

from django.db import models

from annotation.text.guideline import Guideline
from annotation.text.lexicon import Lexicon
from annotation.text.scheme import Scheme


class Version(models.Model):
    number = models.PositiveIntegerField()
    body = models.JSONField()
    summary = models.TextField(blank=True)
    author = models.ForeignKey("Member", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class SchemeVersion(Version):
    project = models.ForeignKey("Project", models.CASCADE, related_name="scheme_versions")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_scheme_a_number")]

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme.from_json(self.body)


class GuidelineVersion(Version):
    project = models.ForeignKey("Project", models.CASCADE, related_name="guideline_versions")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_guideline_a_number")]

    @cached_property
    def guideline(self) -> Guideline:
        return Guideline.from_json(self.body)


class LexiconVersion(Version):
    project = models.ForeignKey("Project", models.CASCADE, related_name="lexicon_versions")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_lexicon_a_number")]

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.from_json(self.body)
