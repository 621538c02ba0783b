"""`tarn init`, and the demo that it writes."""

import json
from collections import Counter, defaultdict
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/shop"


def files_of(root):
    return {str(file.relative_to(root)): file.read_bytes() for file in root.rglob("*") if file.is_file()}


def inputs_of(root):
    return {path: content for path, content in files_of(root).items() if not path.startswith(("lake/", ".tarn/"))}


@pytest.fixture
def empty(project):
    (project.root / "tarn.yml").unlink()
    return project


@pytest.fixture
def demo(empty):
    empty.tarn("init", "--demo")
    return empty


def test_new_project_is_valid_and_runs(empty):
    output = empty.tarn("init").stdout

    assert sorted(entry.name for entry in empty.root.iterdir()) == [".gitignore", "models", "tables", "tarn.yml"]
    assert (empty.root / ".gitignore").read_text().split() == ["lake/", ".tarn/"]
    assert "tarn run" in output
    empty.tarn("validate")
    assert empty.run().steps == {}


@pytest.mark.parametrize(("folder", "name"), [("a/My Shop", "my_shop"), ("2024", "_2024"), ("null", "lake")])
def test_project_is_named_after_its_new_folder(project, folder, name):
    project.tarn("init", folder)
    project.root /= folder

    assert (project.root / "tarn.yml").read_text().startswith(f"name: {name}\n")
    project.tarn("validate")


def test_next_commands_can_be_pasted(project):
    assert f"  cd '{project.root}/my shop'\n" in project.tarn("init", "my shop").stdout


@pytest.mark.parametrize("file", ["tarn.yml", "tables/orders.yml"])
def test_file_in_the_way_stops_it_before_anything_is_written(empty, file):
    empty.write(file, "mine")

    assert file in empty.tarn("init", "--demo", expect=2).stderr
    assert files_of(empty.root) == {file: b"mine"}


def test_gitignore_that_is_there_is_kept(empty):
    empty.write(".gitignore", "mine")

    assert "lake/" in empty.tarn("init").stderr
    assert (empty.root / ".gitignore").read_text() == "mine"


def test_folder_that_cannot_be_made_is_reported(project):
    project.write("taken", "")

    assert "taken" in project.tarn("init", "taken", expect=1).stderr


def test_demo_is_the_example_and_the_same_stream_every_time(demo):
    first = inputs_of(demo.root)
    demo.tarn("init", "again", "--demo")

    assert inputs_of(demo.root / "again") == first
    assert files_of(EXAMPLE).items() <= first.items()


def test_demo_has_a_week_of_real_runs_and_leaves_its_last_day(demo):
    days_back = "date_diff('hour', min(started_at), now()) // 24"
    runs = f"SELECT {days_back}, list(DISTINCT status), max(finished_at) < now() FROM ops.runs"
    assert demo.rows(runs) == [(6, ["ok"], True)]
    assert demo.value("SELECT count(DISTINCT _run_id) FROM bronze.orders") == 7
    assert demo.status()["incidents"]["open"] == []

    steps = demo.run().steps

    assert (steps["bronze.orders"]["files_read"], steps["bronze.shipments"]["files_read"]) == (1, 3)
    assert [incident["table"] for incident in demo.status()["incidents"]["open"]] == ["silver.shipments"]


def test_demo_does_not_run_tables_that_were_there(empty):
    empty.table("mine")
    empty.land("mine", {"id": 1})

    empty.tarn("init", "--demo")

    assert not (empty.root / "lake").exists()
    assert empty.run().steps["bronze.orders"]["files_read"] == 14


def read_order_events(demo):
    """The events that keep the contract, in arrival order, and the place of every other line."""
    events, broken = [], []
    for file in sorted(demo.root.glob("landing/orders/*")):
        for number, line in enumerate(file.read_text().splitlines(), 1):
            event = json.loads(line) if line.endswith("}") else None
            row = event and (event["after"] or event["before"])
            if row and Decimal(row["amount"]) >= 0 and row["country"] != "UK" and row["status"] != "test":
                events.append(event)
            else:
                broken.append((str(file.relative_to(demo.root)), number))
    return events, broken


def test_demo_stream_has_every_kind_of_event(demo):
    events, broken = read_order_events(demo)
    positions = [event["source"]["lsn"] for event in events]
    first_arrivals = list(dict.fromkeys(positions))

    assert len(events) > 20_000
    assert Counter(event["op"] for event in events).keys() == {"c", "u", "d"}
    assert len(first_arrivals) < len(positions)
    assert first_arrivals != sorted(first_arrivals)
    assert 0 < len(broken) < 20


def test_demo_gives_what_its_stream_says(demo):
    events, broken = read_order_events(demo)
    in_log_order = sorted(events, key=lambda event: event["source"]["lsn"])
    orders = {(event["after"] or event["before"])["order_id"]: event["after"] for event in in_log_order}
    revenue = defaultdict(Decimal)
    for order in filter(None, orders.values()):
        if order["status"] in ("paid", "shipped", "delivered"):
            revenue[str(datetime.fromtimestamp(order["placed_at"] // 10**6, UTC).date())] += Decimal(order["amount"])

    demo.run()

    assert dict(demo.rows("SELECT order_id, status FROM silver.orders")) == {
        id: order["status"] for id, order in orders.items() if order
    }
    assert demo.rows("SELECT source, line FROM quarantine.orders ORDER BY ALL") == broken
    assert dict(demo.rows("SELECT day, revenue FROM gold.daily_revenue", exact=True)) == revenue
    assert len(revenue) == 14
    total = [(sum(revenue.values()),)]
    assert demo.rows("SELECT max(revenue_to_date) FROM gold.revenue_trend", exact=True) == total
    assert demo.rows("SELECT sum(revenue) FROM gold.revenue_by_tier", exact=True) == total
    assert set(demo.run().statuses.values()) == {"unchanged"}
