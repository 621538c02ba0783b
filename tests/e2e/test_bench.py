"""The benchmark's scenarios that need no JVM, at a scale too small to measure anything."""

from functools import partial

import pytest

from bench.contenders import DuckDBScript, Tarn
from bench.contest import Contest
from bench.options import Options
from bench.smoke import figures
from bench.workload import Workload

STEPS = ("load", "batch", "trickle")
FIGURES = {
    "large": [
        "load of 5,000 and a batch, memory_limit 512MB: peak MB",
        "load of 50,000: peak MB",
        "load of 5,000: peak MB",
        "load, peak memory: large / small",
        "trickle, integer keys: large / small",
        "trickle, UUID keys: large / small",
    ],
    "aged": ["last / first", "mean / first"],
    "history": [f"{step}: history / plain" for step in STEPS],
    "landing": ["among them / listing", "among them / (listing + alone)"],
    "tpch": [
        "tarn / DuckDB",
        "tarn, 5% deleted / DuckDB",
        *(f"one {value}: files {which}" for value in ("day", "key") for which in ("in the table", "opened")),
    ],
    "planning": ["PyIceberg / tarn"],
    "shapes": [f"{shape} {step}: DuckDB / tarn" for shape in ("schema", "wide", "skewed") for step in STEPS],
    "checks": [f"{step}: checked / plain" for step in STEPS],
    "tokenize": ["email tokenized / clear", "note tokenized / clear"],
}


@pytest.fixture
def options(binary, tmp_path):
    return Options(tmp_path, scale=0.001, tarn=binary)


def test_orders_is_the_default_scenario(binary, tmp_path):
    peers = ("DuckDB", "PyIceberg")

    assert figures(binary, tmp_path, "--peers=duckdb,pyiceberg") == [
        f"{step}: {peer} / tarn" for step in STEPS for peer in peers
    ]


@pytest.mark.parametrize("scenario", FIGURES)
def test_a_scenario_reports_its_figures(binary, tmp_path, scenario):
    assert figures(binary, tmp_path, scenario) == FIGURES[scenario]


def test_bench_stops_when_the_programs_disagree(options):
    load = Workload(options, loaded=100).load()

    def with_a_surplus_event(folder):
        tarn = Tarn(options.tarn, folder)
        tarn.landing().mkdir(parents=True)
        (tarn.landing() / "surplus.json").write_text(load.files[0].read_text().splitlines()[0])
        return tarn

    contest = Contest(options, [load])
    contest.play({"tarn": partial(Tarn, options.tarn), "DuckDB": DuckDBScript})

    with pytest.raises(SystemExit, match="the rows differ after load"):
        contest.play({"surplus": with_a_surplus_event})


def test_bench_stops_when_the_rows_are_not_those_of_the_events(options, tmp_path):
    workload = Workload(options, loaded=100)
    tarn = Tarn(options.tarn, tmp_path / "tarn")
    tarn.apply(workload.load())
    tarn.require_rows_of(workload)

    workload.trickle()

    with pytest.raises(SystemExit, match="the rows differ"):
        tarn.require_rows_of(workload)
