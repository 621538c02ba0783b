"""A snapshot and a catch-up, beside Postgres's own clients writing to nowhere; and what a small run asks of S3."""

import os
from collections import Counter

from bench import pgbench
from bench.measure import measure, settle
from bench.options import Options
from bench.report import Report
from bench.s3_proxy import S3Proxy
from bench.servers import Minio, Postgres

BRANCHES = 30
TRANSACTIONS = 100_000
TRICKLE_TRANSACTIONS = 1_000


def _measure_rates(options: Options, server: Postgres, report: Report) -> None:
    branches, transactions = options.scaled(BRANCHES), options.scaled(TRANSACTIONS, at_least=10)
    copies, snapshots, receipts, catch_ups = [], [], [], []
    for _ in range(options.rounds):
        database = pgbench.initialize(server, branches)
        with options.scratch() as folder:
            project = pgbench.Follower(options.tarn, folder, database)
            settle()
            copy = "COPY pgbench_accounts TO STDOUT"
            copies.append(measure([server.programs / "psql", database.url, "-X", "-o", os.devnull, "-c", copy]))
            snapshots.append(project.tarn("run", "--stage", "bronze"))

            database.execute(f"SELECT pg_copy_logical_replication_slot('{project.slot}', 'peer')")
            pgbench.transact(database, "--client=2", f"--transactions={transactions // 2}")
            end = database.value("SELECT pg_current_wal_flush_lsn()")
            settle()
            receive = [str(server.programs / "pg_recvlogical"), "--start", "--slot=peer", f"--endpos={end}"]
            plugin = ["--option=proto_version=1", "--option=publication_names=bench"]
            nowhere = [f"--dbname={database.url}", f"--file={os.devnull}", "--fsync-interval=0"]
            receipts.append(measure([*receive, *plugin, *nowhere]))
            catch_ups.append(project.tarn("run", "--stage", "bronze"))
            project.require_rows_of_source()
        database.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE NOT active")

    for step, rows, ours, peer, theirs in [
        ("snapshot", branches * pgbench.ACCOUNTS_PER_BRANCH, snapshots, "COPY", copies),
        ("catch-up", 4 * transactions, catch_ups, "pg_recvlogical", receipts),
    ]:
        seconds = report.measured(f"{step} of {rows:,} rows, tarn", ours).seconds
        report.figure(f"{step}, rows a second", round(rows / seconds))
        report.figure(f"{step}, tarn / {peer}", seconds / report.measured(f"{step}, {peer}", theirs).seconds, at_most=2)


def _count_requests(options: Options, server: Postgres, report: Report) -> None:
    database = pgbench.initialize(server, 1)
    with Minio() as minio, S3Proxy(minio.port) as proxy, options.scratch() as folder:
        settings = pgbench.production(minio, server.new_database(), proxy.endpoint)
        project = pgbench.Follower(options.tarn, folder, database, **settings)
        for _ in range(4):
            pgbench.transact(database, f"--transactions={options.scaled(TRICKLE_TRANSACTIONS)}")
            proxy.requests.clear()
            project.tarn("run")
        counts = Counter(request.method for request in proxy.requests)
        project.require_rows_of_source()
    for method, count in sorted(counts.items()):
        report.figure(f"{method} requests of a small run of four tables", count)


def run(options: Options) -> Report:
    report = Report()
    with Postgres(fsync="off") as server:
        _measure_rates(options, server, report)
        _count_requests(options, server, report)
    return report
