"""How long files waited. The tests of the other sources have their own."""

import os
import time

from harness.foreign import open_catalog

RECORDED = "SELECT steps[1].lag_seconds FROM ops.runs ORDER BY started_at"


def land_earlier(project, seconds_ago):
    then = time.time() - seconds_ago
    os.utime(project.root / project.land("events", {"id": seconds_ago}), (then, then))


def test_lag_is_the_age_of_the_oldest_new_file(project):
    project.table("events")
    land_earlier(project, 90_000)
    project.run()
    for seconds_ago in (60, 7_200):
        land_earlier(project, seconds_ago)

    steps = project.run().steps

    lag = steps["bronze.events"]["lag_seconds"]
    assert 7_200 <= lag < 90_000
    assert steps["silver.events"]["lag_seconds"] is None
    assert project.status()["last_run"]["steps"][0]["lag_seconds"] == lag
    project.run()
    assert project.rows(RECORDED)[1:] == [(lag,), (None,)]


def test_a_file_from_the_future_has_no_lag(project):
    project.table("events")
    land_earlier(project, -90_000)
    assert project.run().steps["bronze.events"]["lag_seconds"] == 0


def test_runs_that_were_recorded_without_it_are_still_read(project):
    project.table("events")
    project.run()
    with open_catalog(project).load_table("ops.runs").update_schema() as schema:
        schema.delete_column("steps.lag_seconds")
    assert project.status()["last_run"]["steps"][0]["lag_seconds"] is None

    land_earlier(project, 60)
    project.run()

    assert [lag is None for (lag,) in project.rows(RECORDED)] == [True, False]
