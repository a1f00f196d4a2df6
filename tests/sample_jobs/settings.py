"""For a `goldnote` subprocess whose workers should know the sample jobs."""

from goldnote.settings import *  # noqa: F403
from goldnote.settings import JOB_PACKAGES

JOB_PACKAGES = [*JOB_PACKAGES, "tests.sample_jobs"]
