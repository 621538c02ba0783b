"""Spark as a client of a REST catalog, which must give it the credentials for S3."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pyspark.sql import SparkSession

from bench.install import need
from bench.spark import JARS, local_spark


@contextmanager
def spark_for_s3(scratch: Path) -> Iterator[SparkSession]:
    """A process can have only one at a time, so tests take the `spark` fixture."""
    (bundle,) = need("rest_catalog").glob("iceberg-aws-bundle-*.jar")
    for_small_tables = {
        "spark.master": "local[2]",
        "spark.driver.extraClassPath": f"{JARS / '*'}:{bundle}",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC "
        f"-Daws.configFile={os.devnull} -Daws.sharedCredentialsFile={os.devnull}",
        "spark.sql.ansi.doubleQuotedIdentifiers": "true",
        "spark.sql.shuffle.partitions": "1",
    }
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("AWS_")}
    with ExitStack() as stack:
        try:
            session = stack.enter_context(local_spark(scratch, for_small_tables))
        finally:
            os.environ |= hidden
        yield session


def attach_rest(spark: SparkSession, name: str, url: str, credential: str) -> SparkSession:
    """A session whose default catalog is the one at `url`, which is without `/v1`. `credential` is `id:secret`."""
    session = spark.newSession()
    catalog = f"spark.sql.catalog.{name}"
    settings = {
        catalog: "org.apache.iceberg.spark.SparkCatalog",
        f"{catalog}.type": "rest",
        f"{catalog}.uri": url,
        f"{catalog}.credential": credential,
        f"{catalog}.oauth2-server-uri": f"{url}/v1/oauth/tokens",
        f"{catalog}.header.X-Iceberg-Access-Delegation": "vended-credentials",
        f"{catalog}.cache-enabled": "false",
        "spark.sql.defaultCatalog": name,
    }
    for key, value in settings.items():
        session.conf.set(key, value)
    return session
