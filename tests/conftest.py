import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def poplibs():
    """A source root with the five PopLibs files that the built-in specs started from."""
    root = Path(os.environ.get("POPLIBS") or Path(__file__).resolve().parents[2] / "shared" / "poplibs")
    if not root.is_dir():
        pytest.skip("needs PopLibs sources: set POPLIBS to a checkout")
    return root


@pytest.fixture(scope="session")
def full_poplibs():
    if not os.environ.get("POPLIBS"):
        pytest.skip("needs a full PopLibs checkout: set POPLIBS")
    return Path(os.environ["POPLIBS"])
