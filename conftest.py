"""The names that docstring examples use, and one seeded Hypothesis profile."""

import pytest
from hypothesis import HealthCheck, settings

import symdice
from symdice import symbols

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=1500)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _examples(request, doctest_namespace, tmp_path, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(tmp_path)
    doctest_namespace.update(d=symdice.d, n=symbols.n, k=symbols.k, p=symbols.p)
