"""The key index is a cache: with it, without it or with it damaged, a merge gives the same rows."""

import random
import shutil

import pytest

from harness.foreign import open_catalog
from harness.upkeep import erase

ROWS = 130_000  # smaller tables have no index


class Orders:
    """A table of changes by `key`, beside the rows that it should have."""

    def __init__(self, project, key_type="long", **keys):
        self.project = project
        self.as_key = str if key_type == "string" else int
        self.random = random.Random(4)
        self.version = 0
        self.rows = {}
        self.define(key_type, **keys)
        self.send(range(ROWS))

    def define(self, key_type, **keys):
        source = {"path": "landing/orders", "operation": {"column": "op", "delete": ["D"]}}
        schema = [{"name": "id", "type": key_type}, {"name": "version", "type": "long"}]
        self.project.table("orders", source=source, key=["id"], sequence_by=["version"], schema=schema, **keys)

    def land(self, upserts, deletes=()):
        self.version += 1
        ids = [*upserts, *deletes]
        operations = ["U"] * len(upserts) + ["D"] * len(deletes)
        columns = {"id": list(map(self.as_key, ids)), "version": [self.version] * len(ids), "op": operations}
        self.project.land_parquet("orders", columns)
        self.rows |= dict.fromkeys(upserts, self.version)
        for id in deletes:
            self.rows.pop(id, None)

    def send(self, upserts, deletes=()):
        self.land(upserts, deletes)
        return " ".join(self.project.run().steps["silver.orders"]["notes"])

    def trickle(self):
        """Updates, deletes, new keys and deleted ones that come back, among few enough keys to meet again."""
        ids = self.random.sample(range(0, ROWS + 20_000, 100), 600)
        notes = self.send(ids[:400], ids[400:])
        self.check()
        return notes

    def check(self):
        totals = "SELECT count(*), count(DISTINCT id), sum((id::BIGINT + 1) * version)::BIGINT FROM silver.orders"
        wanted = sum((id + 1) * version for id, version in self.rows.items())
        assert self.project.rows(totals) == [(len(self.rows), len(self.rows), wanted)]

    @property
    def segments(self):
        return sorted((self.project.root / ".tarn/keys/orders").glob("*/*"))


@pytest.mark.parametrize("key_type", ["long", "string"])
def test_merges_are_right_through_compaction_and_large_changes(project, key_type, write_mode):
    orders = Orders(project, key_type, write_mode=write_mode)
    assert len(orders.segments) == 1

    orders.trickle()
    orders.trickle()
    project.tarn("maintain", "orders", "--compact")
    orders.trickle()
    orders.send(range(ROWS, 2 * ROWS), range(ROWS - 10_000))
    orders.trickle()

    assert 1 <= len(orders.segments) <= 3


def test_an_indexed_file_is_not_read(project):
    orders = Orders(project)
    files = [task.file.file_path.removeprefix("file://") for task in scan(project).plan_files()]
    for file in files:
        shutil.move(file, file + ".away")

    orders.send([5, ROWS - 5], [6])

    for file in files:
        shutil.move(file + ".away", file)
    orders.check()


def scan(project):
    return open_catalog(project).load_table("silver.orders").scan()


def test_a_late_change_loses_to_an_indexed_row(project):
    orders = Orders(project)
    project.land_parquet("orders", {"id": [1, 2], "version": [0, 0], "op": ["U", "D"]})

    project.run()

    orders.check()


def test_a_lost_or_damaged_index_is_made_again(project):
    orders = Orders(project)
    [segment] = orders.segments
    content = bytearray(segment.read_bytes())
    content[1000:500_000] = bytes(499_000)
    segment.write_bytes(content)
    assert "key index was damaged" in orders.trickle()

    assert "key index" not in orders.trickle()
    [segment] = orders.segments
    segment.write_bytes(segment.read_bytes()[:-3])
    orders.trickle()
    assert segment not in orders.segments

    shutil.rmtree(project.root / ".tarn/keys")
    orders.trickle()
    assert len(orders.segments) == 1


def test_a_folder_that_takes_no_index_costs_only_a_note(project):
    project.write(".tarn/keys", "in the way")

    assert "key index was not written" in Orders(project).trickle()


def test_an_index_follows_a_rollback_and_a_wider_key(project):
    orders = Orders(project, "int")
    orders.trickle()
    project.tarn("rollback", "silver.orders")
    project.tarn("resume", "silver.orders")
    orders.trickle()

    orders.define("long")
    orders.trickle()

    assert len(orders.segments) == 1


def test_an_erasure_removes_the_index_here_and_at_another_machines_next_run(project, tmp_path):
    orders = Orders(project)
    assert (project.root / ".tarn/.gitignore").read_text() == "*\n"
    shutil.copytree(project.root / ".tarn/keys", tmp_path / "elsewhere")

    erase(project, "id = 7", table="orders")
    assert orders.segments == []
    shutil.copytree(tmp_path / "elsewhere", project.root / ".tarn/keys", dirs_exist_ok=True)
    project.run()

    assert orders.segments == []
    del orders.rows[7]
    orders.trickle()


def test_environments_leave_each_others_index_alone(project):
    orders = Orders(project)
    segments = orders.segments
    other = {"warehouse": "other", "catalog": {"type": "sqlite", "path": "other/catalog.db"}, "key_index": False}
    project.configure(environments={"other": other})

    project.tarn("--env", "other", "run")

    assert orders.segments == segments != []


def test_a_project_may_do_without_and_a_plan_writes_none(project):
    orders = Orders(project)
    project.configure(key_index=False)
    orders.trickle()
    assert orders.segments == []

    project.configure()
    orders.land([1])
    project.tarn("plan")

    assert orders.segments == []
