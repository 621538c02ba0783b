import pytest

from bench.spark import attach, local_spark
from harness.engines import Engines


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    for_small_tables = {
        "spark.master": "local[2]",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC",
        "spark.sql.ansi.doubleQuotedIdentifiers": "true",
        "spark.sql.shuffle.partitions": "1",
    }
    with local_spark(tmp_path_factory.mktemp("spark"), for_small_tables) as session:
        yield session


@pytest.fixture
def engines(project, spark):
    return Engines(project, attach(spark, project.name, project.root / "lake"))
