from tests.annotation.assignments.fixtures import *  # noqa: F403
