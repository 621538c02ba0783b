"""The whole of production at once: pgbench, a catalog in Postgres, a lake on MinIO, and failures of each."""

import json
import random
import subprocess
import threading
import time

import pytest

from bench.peers.trino_server import s3_properties, trino_with
from bench.servers import Minio, Postgres
from harness.kafka import Debezium, Kafka
from harness.live import Mirror, Served

TABLES = ["pgbench_accounts", "pgbench_branches", "pgbench_tellers"]
HISTORY = "SELECT tid, bid, aid, delta, mtime FROM {}pgbench_history"


def lake_catalog(catalog, minio, bucket):
    return {
        "connector.name": "iceberg",
        "iceberg.catalog.type": "jdbc",
        "iceberg.jdbc-catalog.catalog-name": "shop",
        "iceberg.jdbc-catalog.driver-class": "org.postgresql.Driver",
        "iceberg.jdbc-catalog.connection-url": f"jdbc:postgresql://127.0.0.1:{catalog.port}/postgres",
        "iceberg.jdbc-catalog.connection-user": "postgres",
        "iceberg.jdbc-catalog.default-warehouse-dir": f"s3://{bucket}",
        **s3_properties(minio),
    }


def lake_settings(catalog, minio, bucket):
    return {
        "warehouse": f"s3://{bucket}",
        "storage": {"endpoint": minio.endpoint},
        "catalog": {"type": "postgres", "url": catalog.url()},
        "server": {"batch_interval": "200ms", "upkeep_interval": "5s"},
    }


def kill_under_load(project, database, restarts):
    """While pgbench runs, starts and kills tarn once for each list of servers, and restarts those in between."""
    done = threading.Event()

    def load():
        while not done.wait(0.1):
            command = database.pgbench("--no-vacuum", "--client=2", "--rate=200", "--time=2")
            subprocess.run(command, capture_output=True, check=False)

    writer = threading.Thread(target=load)
    writer.start()
    moments = random.Random(7)
    try:
        for servers in restarts:
            with Served(project):
                time.sleep(moments.uniform(0.3, 4))
                for server in reversed(servers):
                    server.kill()
                for server in servers:
                    time.sleep(1)
                    server.start()
                    time.sleep(moments.uniform(2, 4))
    finally:
        done.set()
        writer.join()


@pytest.mark.slow
def test_silver_equals_the_source_after_kills_and_restarts_and_trino_reads_it(project, tmp_path):
    with Postgres() as source, Postgres() as catalog, Minio() as minio:
        database, bucket = source.new_database(), minio.new_bucket()
        subprocess.run(database.pgbench("--initialize", "--quiet"), check=True)
        database.execute("ALTER TABLE pgbench_history REPLICA IDENTITY FULL")
        project.env |= minio.environment
        mirror = Mirror(project, database, **lake_settings(catalog, minio, bucket))
        project.tarn("add", "db")
        restarts = [None, None, source, None, minio, None, catalog, None, None, source, minio, catalog, None]
        kill_under_load(project, database, [[server] if server else [] for server in restarts])

        mirror.run_and_compare(*TABLES)
        history = sorted(database.execute(HISTORY.format("")))
        assert len(history) > 1000
        assert sorted(mirror.silver("pgbench_history", "tid, bid, aid, delta, mtime")) == history
        assert project.value("SELECT count(*) - count(DISTINCT (aid, _position)) FROM bronze.pgbench_accounts") == 0
        project.tarn("check", "--reconcile")
        project.tarn("fsck", "--deep")

        sums = "SELECT count(*), sum(abalance), sum(CAST(aid AS bigint) * abalance) FROM {}pgbench_accounts"
        (tmp_path / "trino").mkdir()
        with trino_with(tmp_path / "trino", {"lake": lake_catalog(catalog, minio, bucket)}) as trino:
            assert json.dumps(trino.rows(sums.format("lake.silver."))) == json.dumps(
                [[int(number) for number in row] for row in database.execute(sums.format(""))]
            )


@pytest.mark.slow
def test_silver_equals_the_source_through_debezium_and_kafka_after_kills_and_restarts(project):
    with Postgres() as source, Postgres() as catalog, Minio() as minio, Kafka() as kafka:
        database, bucket = source.new_database(), minio.new_bucket()
        subprocess.run(database.pgbench("--initialize", "--quiet"), check=True)
        database.execute("DELETE FROM pgbench_accounts WHERE aid % 10 != 0")
        project.env |= minio.environment
        mirror = Mirror(project, database)
        bus = {"type": "kafka", "brokers": kafka.brokers}
        project.configure(sources={"bus": bus}, **lake_settings(catalog, minio, bucket))
        for table, key in zip(TABLES, ["aid", "bid", "tid"], strict=True):
            project.table(table, source={"from": "bus", "topic": f"db.public.{table}", "format": "debezium"}, key=[key])

        with Debezium(kafka, database, "db") as connector:
            kill_under_load(project, database, [[], [source, connector], [minio], [], [catalog], [kafka], []])
            with Served(project) as served:
                mirror.wait_for_equal(*TABLES)
                served.stop()

        assert database.value("SELECT count(*) FROM pgbench_accounts WHERE abalance != 0") > 100
        project.tarn("fsck", "--deep")
