import os

import pytest
from hypothesis import settings
from support import Shop

settings.register_profile(
    "seeded", derandomize=True, max_examples=200, deadline=None, database=None
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """Use one more worker than there are cores, since many tests wait for a process."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture
def shop(tmp_path, request):
    return Shop(tmp_path, uses_processes=bool(request.node.get_closest_marker("process")))
