import pytest

from bench.spark import attach
from harness.engines import Engines


@pytest.fixture
def engines(project, spark):
    return Engines(project, attach(spark, project.name, project.root / "lake"))
