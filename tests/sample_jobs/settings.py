"""For a `goldnote` subprocess whose workers should know the sample jobs."""

from goldnote.settings import *  # noqa: F403
from goldnote.settings import JOB_MODULES

JOB_MODULES = [*JOB_MODULES, "tests.sample_jobs.kinds.jobs"]
