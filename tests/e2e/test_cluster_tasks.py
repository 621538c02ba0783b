"""Tasks in processes of their own, each run twice, give the tables that one machine does."""

import json
import random
import socket
from http.server import BaseHTTPRequestHandler

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from bench.loopback import LoopbackHttp
from bench.servers import free_port, wait_until
from harness import debezium, repeating_spark
from harness.lake import columns
from harness.leaks import find_leaks
from harness.live import Served
from harness.model_server import ModelServer, Reply
from harness.twins import TOKEN_KEY, Twins, random_changes

SCHEMA = [*columns(k="long", note="string"), {"name": "email", "type": "string", "pii": "tokenize"}]


@pytest.fixture
def spark_home(project, tmp_path):
    project.env |= repeating_spark.install(tmp_path / "spark")
    return tmp_path / "spark"


@pytest.fixture
def twins(project, spark_home):
    project.configure(engine="spark", token_key=TOKEN_KEY)
    return Twins(project)


def stage_names(spark_home, least_tasks=1):
    return {name for _, name, tasks in repeating_spark.stages(spark_home) if tasks >= least_tasks}


def assert_no_task_files(project):
    assert list(project.root.glob("lake/*/*/tasks/*")) == []


@pytest.mark.parametrize(
    ("keys", "stages"),
    [
        ({}, {"scatter changes", "scatter stored rows", "decide keys"}),
        ({"write_mode": "copy-on-write", "partition_by": ["n"]}, {"decide keys"}),
        ({"history": True, "format_version": 3}, {"scatter entries", "replay keys"}),
    ],
    ids=["last change", "copy-on-write", "history, unchanged cells and key changes"],
)
def test_late_and_repeated_changes_around_a_truncate(twins, spark_home, keys, stages):
    events = random_changes(1, 60_000, 30_000, leaves_cells="history" in keys)
    events.insert(5000, debezium.event("t", None, None, 5000, ts_ms=5000))
    chance = random.Random(2)
    late = chance.sample(events[:40_000], 3000)
    held_back = set(map(id, late[:2000])) | {id(events[5000])}
    early = [event for event in events[:40_000] if id(event) not in held_back]
    twins.table("t", "debezium", key=["k"], schema=SCHEMA, **keys)

    for batch in (early, [*events[40_000:], *late, "not JSON"], [events[5000]]):
        twins.land("t", *batch)
        report = twins.run()

    twins.assert_equal("bronze.t", "silver.t", "state.t_tombstones", *["silver.t_history"] * ("history" in keys))
    assert twins.on_spark.value("SELECT count(*) FROM quarantine.t") == 1
    assert (report["engine"], [step["engine"] for step in report["steps"]]) == ("spark", ["spark", "spark"])
    assert stage_names(spark_home, least_tasks=2) >= {"ingest", *stages}
    token = twins.on_spark.value("SELECT email FROM silver.t ORDER BY k LIMIT 1")
    assert "@example.com" in twins.on_spark.tarn("detokenize", token).stdout
    assert_no_task_files(twins.on_spark)


def test_the_files_of_attempts_that_did_not_count_are_orphans(twins):
    twins.table("t")
    twins.land("t", {"n": 1})
    twins.run()
    before = set(twins.on_spark.root.glob("lake/silver/t/data/*"))

    twins.on_spark.tarn("maintain", "--orphans", "--older-than", "0s", "--force")

    assert len(before) == 2
    assert len(set(twins.on_spark.root.glob("lake/silver/t/data/*"))) == 1
    twins.assert_equal("silver.t")


def test_compaction_erasure_and_a_backfill(twins, spark_home):
    twins.table("t", "debezium", key=["k"], schema=SCHEMA, history=True, sort_by=["k"])
    events = random_changes(3, 900, 100)
    for start in (0, 300, 600):
        twins.land("t", *events[start : start + 300])
        twins.on_spark.run("--engine", "local")
        twins.local.run()
    assert stage_names(spark_home) == set()

    assert twins.tarn("maintain", "--compact")["engine"] == "spark"
    assert stage_names(spark_home) == {"rewrite files"}
    twins.tarn("erase", "t", "--where", "k = 7", "--yes")
    assert "find erased subjects" in stage_names(spark_home)
    twins.land("t", *events[:300])
    twins.run()
    backfill = twins.tarn("rebuild", "t", "--from", "2020010100")

    assert len(backfill["applications"]) == 1
    assert twins.local.value("SELECT count(*) FROM bronze.t WHERE k = 7") == 0
    twins.assert_equal("bronze.t", "silver.t", "silver.t_history")
    twins.on_spark.tarn("fsck", "--deep")
    assert_no_task_files(twins.on_spark)


def test_drift_and_an_unreadable_file_are_settled_between_rounds(twins):
    twins.table("t")
    twins.land("t", {"n": 1})
    twins.run()
    twins.land("t", *[{"n": n} for n in range(500)], {"n": 2, "more": {"deep": True}})
    for project in twins:
        project.write("landing/t/broken.parquet", b"PAR1 no footer PAR1")

    errors = [project.run(expect=1).steps["bronze.t"]["error"] for project in twins]

    assert all("broken.parquet" in error for error in errors)
    twins.assert_equal("bronze.t", "silver.t")


def test_an_application_serves_a_chunk_of_tables_and_none_is_launched_for_nothing(project, spark_home):
    project.configure(engine={"type": "spark", "tables_per_application": 2})
    for name in "abcd":
        project.table(name, **{"engine": "local"} if name == "b" else {})
        project.land(name, {"n": 1})

    assert json.loads(project.tarn("plan", "--json").stdout)["applications"] == []
    report = json.loads(project.tarn("run", "--json").stdout)

    assert len(report["applications"]) == 2
    assert {step["table"] for step in report["steps"] if step["engine"] == "local"} == {"bronze.b", "silver.b"}
    assert json.loads(project.tarn("run", "--json").stdout)["applications"] == []


def test_one_table_or_one_run_may_choose_spark(project, spark_home):
    project.table("a", engine={"type": "spark", "master": "spark://127.0.0.1:1"})
    project.table("b")
    for flags, engines in (([], ["spark", "local"]), (["--engine", "spark"], ["spark"] * 2)):
        for name in "ab":
            project.land(name, {"n": 1})
        steps = project.run(*flags).steps
        assert [steps[f"silver.{name}"]["engine"] for name in "ab"] == engines


def test_a_server_keeps_one_application_for_its_rounds(project, spark_home):
    project.configure(engine={"type": "spark", "tables_per_application": 1}, server={"file_interval": "100ms"})
    for name in "ab":
        project.table(name)
        project.land(name, {"n": 1})
    project.run("--engine", "local")

    with Served(project) as served:
        for name in "ab":
            project.land(name, {"n": 2})
            wait_until(lambda name=name: project.value(f"SELECT count(*) FROM silver.{name}") == 2, "a round")
        served.stop()

    assert {table for table, _, _ in repeating_spark.stages(spark_home)} >= {"a", "b"}
    assert len(list(project.root.glob(".tarn/spark/*.log"))) == 1


def test_a_server_stops_while_it_waits_for_yarn(project, spark_home):
    with socket.create_server(("127.0.0.1", 0)) as manager:
        yarn = {"url": f"http://127.0.0.1:{manager.getsockname()[1]}"}
        project.configure(engine={"type": "spark", "master": "yarn", "yarn": yarn})
        project.table("t")
        project.land("t", {"n": 1})
        manager.settimeout(90)
        with Served(project) as served:
            manager.accept()[0].close()
            served.stop()

    assert project.run("--engine", "local").steps["silver.t"]["rows_written"] == 1


def test_without_spark_a_run_says_so_and_loses_nothing(project, tmp_path):
    project.table("t")
    project.land("t", {"n": 1})

    failed = project.tarn("run", "--engine", "spark", expect=1, env={"SPARK_HOME": str(tmp_path / "nowhere")})

    assert "spark-submit" in failed.stderr
    assert "SPARK_HOME" in failed.stderr
    assert project.run().steps["silver.t"]["rows_written"] == 1


def test_a_run_waits_for_room_on_yarn_once_and_then_fails_and_alerts(project, spark_home, receiver):
    polls = []

    class Metrics(BaseHTTPRequestHandler):
        def do_GET(self):
            polls.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"clusterMetrics": {"availableMB": 9000, "availableVirtualCores": 1}}).encode())

    with LoopbackHttp(Metrics) as manager:
        yarn = {"url": [f"http://127.0.0.1:{free_port()}", manager.endpoint], "interval": "1s"}
        engine = {"type": "spark", "master": "yarn", "yarn": yarn, "capacity_timeout": "1s"}
        project.configure(engine=engine, alerts=[{"type": "webhook", "url": receiver.url()}])
        for name in "abc":
            project.table(name)
            project.land(name, {"n": 1})
        steps = project.run(expect=1).steps

    assert polls in (["/ws/v1/cluster/metrics"], ["/ws/v1/cluster/metrics"] * 2)
    assert all("9,000 MB and 1 core free" in steps[f"bronze.{name}"]["error"] for name in "abc")
    assert receiver.events() == [("opened", f"bronze.{name}") for name in "abc"]
    assert stage_names(spark_home) == set()


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ("flink", "local"),
        ("trino", "only a model's SQL"),
        ({"type": "spark", "mastre": "yarn"}, "did you mean `master`"),
        ({"conf": {"executor.memory": "1g"}}, "start with `spark.`"),
        ({"conf": {"spark.submit.deployMode": "cluster"}}, "can only be client"),
        ({"tables_per_application": 0}, "at least 1"),
        ({"yarn": {"url": "rm:8088"}}, "http://"),
        ({"trino": {"url": "http://trino.example.com", "password": "p"}}, "https://"),
    ],
)
def test_wrong_settings_are_refused_with_their_line(project, engine, message):
    project.configure(engine=engine)
    refusal = project.tarn("validate", expect=2).stderr
    assert "tarn.yml:" in refusal
    assert message in refusal


@pytest.mark.parametrize(
    ("sql", "keys", "message"),
    [
        ("SELECT * FROM silver.t", {"engine": "trino"}, "say where Trino is"),
        ("SELECT * FROM silver.t", {"engine": "spark", "materialized": "view"}, "materialized: table"),
        ("SELECT * FROM `silver`.`tt`", {"engine": "spark"}, "did you mean silver.t?"),
        ("SELECT * FROM IDENTIFIER('silver.t')", {"engine": "spark"}, "write the table's name"),
    ],
)
def test_wrong_models_are_refused(project, sql, keys, message):
    project.table("t")
    project.model("m", sql, **keys)
    assert message in project.tarn("run", expect=2).stderr


@pytest.mark.parametrize(
    ("sql", "inputs", "unseen"),
    [
        ("SELECT a.b.c, silver.t.* FROM Silver . `t` /* JOIN silver.u */ WHERE x = 'silver.u'", ["t"], None),
        ("SELECT extract(day FROM t.ts) FROM silver.t t, shop.silver.u.branch_held", ["t", "u"], None),
        ("SELECT 1 FROM (SELECT x, a.b.c FROM silver.t) t JOIN silver.u ON true, hive.db.v", ["t", "u"], "hive.db.v"),
    ],
)
def test_inputs_are_found_in_another_engines_sql(project, sql, inputs, unseen):
    for name in "tu":
        project.table(name)
        project.land(name, {"n": 1})
    project.model("m", sql, engine="spark")

    steps = json.loads(project.tarn("plan", "--select", "+m", "--json").stdout)["steps"]

    assert [step["table"] for step in steps if "silver" in step["table"]] == [f"silver.{name}" for name in inputs]
    assert steps[-1]["notes"][:-1] == [f"built on every run, since it reads {unseen}"] * bool(unseen)


def test_an_erasure_drops_a_staged_result_that_a_crash_has_left(project):
    project.table("t", key=["k"])
    project.land("t", {"k": 1}, {"k": 2})
    project.run()
    name = "staged_gone_0123456789abcdef"
    folder = project.root / "lake/gold/gone.staged" / name
    rows = pa.table({"k": [1]})
    catalog = SqlCatalog("shop", uri=f"sqlite:///{project.root}/lake/catalog.db")
    catalog.create_table(("state", name), rows.schema, location=folder.as_uri()).append(rows)

    project.tarn("erase", "t", "--where", "k = 1", "--yes")

    assert not catalog.table_exists(("state", name))
    assert [file for file in folder.rglob("*") if file.is_file()] == []


def test_what_another_engines_error_quotes_is_printed_and_not_stored(project):
    refusal = Reply(raw=json.dumps({"error": {"message": "Cannot cast 'Quillfeather' to INT"}}).encode())
    with ModelServer(lambda _: refusal) as trino:
        project.configure(engine={"trino": {"url": trino.endpoint, "catalog": "lake"}})
        project.model("m", "SELECT 1 AS n", engine="trino")
        assert "Quillfeather" in project.run(expect=1).steps["gold.m"]["error"]
    assert find_leaks(project, ["Quillfeather"]) == {}
