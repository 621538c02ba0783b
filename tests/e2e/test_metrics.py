"""The metrics file, and the rules and dashboard that read it, with Prometheus's promtool as the judge."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from pyiceberg.table import StaticTable

from harness.lake import metadata_files

REPOSITORY = Path(__file__).parents[2]
PROMETHEUS = REPOSITORY / "integrations/prometheus"
METRIC_NAME = r"\btarn_\w+"


def promtool(*args, stdin=""):
    program = shutil.which("promtool") or shutil.which(REPOSITORY / ".dev/bin/promtool")
    if program is None:
        pytest.skip("put Prometheus's promtool on PATH; `./dev test` unpacks it where there is apt-get")
    result = subprocess.run([program, *args], input=stdin, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def metrics(project, file=".tarn/metrics.prom"):
    """Each sample's value, by its name and its `table` or `status`."""
    samples = re.findall(
        r'^tarn_(\w+)\{project="shop"(?:,\w+="([^"]*)")?.*\} (\S+)$', (project.root / file).read_text(), re.MULTILINE
    )
    return {(name, subject): float(value) for name, subject, value in samples}


def test_the_rules_pass_their_unit_tests():
    promtool("test", "rules", PROMETHEUS / "rules_test.yml")

    alerts = set(re.findall(r"alert: (\w+)", (PROMETHEUS / "rules.yml").read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)", (PROMETHEUS / "rules_test.yml").read_text()))


def test_a_real_file_is_valid_and_has_what_the_rules_dashboard_and_docs_name(project, receiver, tmp_path):
    project.configure(alerts=[{"type": "webhook", "url": receiver.url()}])
    project.table("t", owner='a "b"\\\nc', slo={"freshness": "1h", "completeness": "99%"}, max_rejected=0)
    project.land("t", {"id": 1}, "nonsense")
    project.run(expect=3)
    project.tarn("quarantine", "waive", "t")
    text = (project.root / ".tarn/metrics.prom").read_text()

    promtool("check", "metrics", stdin=text)
    written = set(re.findall(METRIC_NAME, text))
    dashboard = (REPOSITORY / "integrations/grafana/dashboard.json").read_text()
    assert set(re.findall(METRIC_NAME, dashboard + (PROMETHEUS / "rules.yml").read_text())) <= written
    assert set(re.findall(METRIC_NAME, (REPOSITORY / "docs/operations.md").read_text())) == written

    queries = [target["expr"] for panel in json.loads(dashboard)["panels"] for target in panel["targets"]]
    rules = [{"record": f"query{i}", "expr": query} for i, query in enumerate(queries)]
    (tmp_path / "queries.yml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "queries.yml")


def test_counters_add_up_and_a_selected_run_leaves_no_table_out(project):
    project.table("a", key=["id"])
    project.table("b")
    files = [project.land("a", {"id": 1}, {"id": 2}, "nonsense")]
    project.land("b", {"id": 1})
    runs = [project.run()]
    before = metrics(project)
    files.append(project.land("a", {"id": 2}, {"id": 3}))
    runs.append(project.run("--select", "a"))
    after = metrics(project)

    assert after.keys() == before.keys()
    assert after["runs_total", "ok"] == 2
    assert [after["table_rows", table] for table in ("bronze.a", "quarantine.a", "silver.a", "silver.b")] == [
        4,
        1,
        3,
        1,
    ]
    assert (after["rows_written_total", "bronze.a"], after["rows_quarantined_total", "bronze.a"]) == (4, 1)
    assert after["table_completeness_ratio", "silver.a"] == 4 / 5
    scanned = sum(run.steps["bronze.a"]["bytes_scanned"] for run in runs)
    assert after["scanned_bytes_total", "bronze.a"] == scanned
    assert scanned >= sum((project.root / file).stat().st_size for file in files)


def test_small_files_are_counted_as_they_come_and_go(project):
    project.table("t", key=["id"], write_mode="copy-on-write", target_file_size="64KB")
    noise = random.Random(1)
    for ids in (range(1000), [1000], range(2000, 3000), [1001], range(1000, 3000), []):
        project.land("t", *({"id": id, "v": noise.randbytes(24).hex()} for id in ids))
        project.run()
        now = metrics(project)
        sizes = [file.stat().st_size for file in (project.root / "lake/bronze/t").rglob("*.parquet")]
        small = sum(size < 16 * 1024 for size in sizes)
        assert (now["table_small_files", "bronze.t"], now["table_size_bytes", "bronze.t"]) == (small, sum(sizes))

    assert 0 < now["table_small_file_ratio", "bronze.t"] == small / len(sizes) < 1
    silver = StaticTable.from_metadata(str(metadata_files(project)["silver.t"])).scan().plan_files()
    assert now["table_small_files", "silver.t"] == sum(task.file.file_size_in_bytes < 16 * 1024 for task in silver)


def test_the_file_can_be_moved_or_turned_off_and_never_fails_a_run(project):
    project.configure(metrics=False)
    project.run()
    project.configure(metrics={"file": "out/shop.prom"})
    project.tarn("plan")
    assert not (project.root / ".tarn").exists()
    assert not (project.root / "out").exists()

    project.run()
    assert metrics(project, "out/shop.prom")["runs_total", "ok"] == 2
    assert [file.name for file in (project.root / "out").iterdir()] == ["shop.prom"]

    project.configure(metrics={"file": "out/shop.prom/below"})
    assert "warning: the metrics are not written" in project.tarn("run").stderr


def test_retracted_rows_do_not_wait_to_be_merged(project):
    project.table("t")
    project.land("t", *({"n": n} for n in range(9)))
    project.run()
    project.tarn("pause", "t")
    project.land("t", {"n": 1})
    wrong = project.land("t", *({"n": n} for n in range(20)))
    project.run()
    project.tarn("retract", "t", "--file", wrong)
    project.run()

    assert metrics(project)["table_completeness_ratio", "silver.t"] == 0.9
