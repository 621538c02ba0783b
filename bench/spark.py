"""Spark with the Java Iceberg library, on this machine alone."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyspark import SparkContext
from pyspark.sql import SparkSession

JARS = Path(__file__).parent.parent / ".dev/jars"


@contextmanager
def local_spark(scratch: Path, more_settings: Mapping[str, str]) -> Iterator[SparkSession]:
    if not any(JARS.glob("*.jar")):
        raise FileNotFoundError(f"there are no jars in {JARS}: `./dev test python` and `./dev bench` install them")
    os.environ |= {
        "JAVA_HOME": str(Path(sys.prefix, "lib/jvm")),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    settings = {
        "spark.master": f"local[{os.process_cpu_count()}]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": str(JARS / "*"),
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -Duser.timezone=UTC",
        "spark.local.dir": str(scratch),
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        **more_settings,
    }
    session = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    gateway: Any = SparkContext._gateway
    try:
        yield session
    finally:
        session.stop()
        gateway.close()
        gateway.proc.stdin.close()  # which tells the JVM to exit
        gateway.proc.wait()
        SparkContext._gateway = SparkContext._jvm = None  # so that a later session starts another


def jvm_pid() -> int:
    """Of the session that is open."""
    gateway: Any = SparkContext._gateway
    return int(gateway.proc.pid)


def attach(spark: SparkSession, name: str, lake: Path) -> SparkSession:
    """A session whose default catalog is that of a lake folder."""
    session = spark.newSession()
    catalog = f"spark.sql.catalog.{name}"
    settings = {
        catalog: "org.apache.iceberg.spark.SparkCatalog",
        f"{catalog}.type": "jdbc",
        f"{catalog}.uri": f"jdbc:sqlite:{lake}/catalog.db",
        f"{catalog}.warehouse": f"{lake}",
        f"{catalog}.cache-enabled": "false",
        "spark.sql.defaultCatalog": name,
    }
    for key, value in settings.items():
        session.conf.set(key, value)
    return session
