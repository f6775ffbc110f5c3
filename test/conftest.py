import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("SKILLFIT_REAL_DATA")):
        pytest.skip("SKILLFIT_REAL_DATA does not name a folder of real exports")
    return Path(folder)
