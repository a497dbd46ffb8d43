import sys

import pytest


@pytest.fixture(autouse=True, scope="session")
def deep_recursion():
    """A proof raises the limit, which Hypothesis warns of if it happens within an example."""
    sys.setrecursionlimit(20_000)
