"""TPC-H's queries in `tarn sql`, beside DuckDB on the tables' own data files; and how many files a filter opens."""

import json
import math
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb

from bench.contest import in_turn
from bench.digest import require_same
from bench.install import need
from bench.measure import Measurement, measure, settle
from bench.options import Options
from bench.peers.sql import literal
from bench.project import Project
from bench.report import Report, progress

QUERIES = Path(__file__).with_suffix(".sql").read_text().split(";")[:-1]
KEYS = {
    "region": "r_regionkey",
    "nation": "n_nationkey",
    "supplier": "s_suppkey",
    "customer": "c_custkey",
    "part": "p_partkey",
    "partsupp": "ps_partkey, ps_suppkey",
    "orders": "o_orderkey",
    "lineitem": "l_orderkey, l_linenumber",
}
DELETED = {table: f"hash({KEYS[table]}) % 20 = 0" for table in ("orders", "lineitem")}
# Each statement is a transaction, whose start this is. Both programs so time their queries in the same way.
CLOCK = "SELECT epoch_us(now()) AS clock"
SMALLEST_SCALE = 0.01  # below it, the generator repeats keys of partsupp


@dataclass(frozen=True)
class Pass:
    """All queries, in one process."""

    measured: Measurement
    results: list[list[list[Any]]]


def run(options: Options) -> Report:
    scale = max(options.scale, SMALLEST_SCALE)
    data = _generate(options.folder / f"tpch-{scale:g}", scale)
    report = Report()
    with options.scratch() as folder:
        project = Project(options.tarn, folder / "tpch", upkeep="manual")
        for table in KEYS:
            _land(project, table, data / f"{table}.parquet")
            _write_table(project, table)
        progress(f"  load: {project.tarn('run').seconds:.2f} s")
        files = {table: _data_files(project, table) for table in KEYS}
        report.measured("start-up, tarn", [project.tarn("sql", "SELECT 1")])

        programs = {"DuckDB": partial(_in_duckdb, files, {}), "tarn": partial(_in_tarn, project)}
        passes = defaultdict(list)
        for number in range(options.rounds):
            for name, program in in_turn(programs.items(), number):
                settle(Path(file) for paths in files.values() for file in paths)
                passes[name].append(program())
        _require_same_results(passes["tarn"], passes["DuckDB"][0])

        _delete(project, files)
        settle()
        passes["tarn, 5% deleted"] = [_in_tarn(project) for _ in range(options.rounds)]
        _require_same_results(passes["tarn, 5% deleted"], _in_duckdb(files, DELETED))

        peer, whole, deleted = (
            report.measured(f"22 queries, {name}", [each.measured for each in passes[name]]).seconds for name in passes
        )
        report.figure("tarn / DuckDB", whole / peer, at_most=1.15)
        report.figure("tarn, 5% deleted / DuckDB", deleted / peer, at_most=1.5)
        _count_opened_files(report, Project(options.tarn, folder / "filters"), data / "orders.parquet")
    return report


def _generate(folder: Path, scale: float) -> Path:
    if not folder.exists():
        unfinished = folder.with_name(f"{folder.name}.part")
        arguments = ["parquet", "--quiet", "--overwrite", f"--scale-factor={scale}", f"--output-dir={unfinished}"]
        subprocess.run([need("tpchgen") / "bin/tpchgen-cli", *arguments], check=True)
        unfinished.rename(folder)
    return folder


def _land(project: Project, table: str, file: Path) -> None:
    project.landing(table).mkdir(parents=True)
    (project.landing(table) / file.name).hardlink_to(file)


def _write_table(project: Project, table: str, **source: str) -> None:
    project.write_table(table, source={"path": str(project.landing(table)), **source}, key=KEYS[table].split(", "))


def _data_files(project: Project, table: str) -> list[str]:
    rows = project.rows(f"SELECT DISTINCT _file FROM silver.{table} ORDER BY ALL")
    return [row["_file"].removeprefix("file://") for row in rows]


def _parquet(files: list[str]) -> str:
    return f"read_parquet([{', '.join(map(literal, files))}])"


def _delete(project: Project, files: dict[str, list[str]]) -> None:
    for table, condition in DELETED.items():
        deletes = f"SELECT {KEYS[table]}, 'D' AS operation FROM {_parquet(files[table])} WHERE {condition}"
        duckdb.sql(f"COPY ({deletes}) TO {literal(project.landing(table) / 'deletes.parquet')}")
        _write_table(project, table, operation="operation")
    project.tarn("run")
    for table in DELETED:
        require_same(f"in the data files of {table}", {"before": files[table], "after": _data_files(project, table)})


def _in_tarn(project: Project) -> Pass:
    return _parse("tarn", project.tarn("sql", "--format", "jsonl", stdin=_script(["USE silver"])))


def _in_duckdb(files: dict[str, list[str]], without: dict[str, str]) -> Pass:
    views = [
        f"CREATE VIEW {table} AS FROM {_parquet(paths)}"
        + (f" WHERE NOT ({without[table]})" if table in without else "")
        for table, paths in files.items()
    ]
    return _parse("DuckDB", measure([sys.executable, "-m", "bench.peers.query_script"], _script(views)))


def _script(preparation: list[str]) -> str:
    return ";\n".join([*preparation, CLOCK, *(statement for query in QUERIES for statement in (query, CLOCK))])


def _parse(name: str, measured: Measurement) -> Pass:
    clocks = []
    results = defaultdict(list)
    for row in map(json.loads, measured.output.splitlines()):
        if "clock" in row:
            clocks.append(row["clock"] / 1e6)
        else:
            results[len(clocks)].append(list(row.values()))
    seconds = [end - start for start, end in pairwise(clocks)]
    progress(f"  {name}: {sum(seconds):.2f} s, of {' '.join(f'{each:.2f}' for each in seconds)}")
    return Pass(replace(measured, seconds=sum(seconds)), [results[n] for n in range(1, len(clocks))])


def _require_same_results(passes: list[Pass], expected: Pass) -> None:
    for found in passes:
        for number, both in enumerate(zip(found.results, expected.results, strict=True), start=1):
            # Sorted, since the order of ties is open.
            ours, theirs = ([cell for row in sorted(rows) for cell in row] for rows in both)
            if len(ours) != len(theirs) or not all(map(_close, ours, theirs)):
                sys.exit(f"the rows differ in query {number}: {ours[:20]} in tarn, and {theirs[:20]} in DuckDB")


def _close(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-12)
    return bool(ours == theirs)


def _count_opened_files(report: Report, project: Project, orders: Path) -> None:
    """Orders, laid out for each filter. A file can match if the value is between its least and its greatest."""
    middle = f"SELECT quantile_disc(o_orderkey, 0.5), quantile_disc(o_orderdate, 0.5) FROM {literal(orders)}"
    [(key, day)] = duckdb.sql(middle).fetchall()
    small_files = f"{orders.stat().st_size // 1024 // 20}KB"
    filters: dict[str, tuple[str, object, dict[str, object]]] = {
        "day": ("o_orderdate", f"DATE '{day}'", {"partition_by": ["month(o_orderdate)"]}),
        "key": ("o_orderkey", key, {"sort_by": ["o_orderkey"], "target_file_size": small_files}),
    }
    for name, (_, _, layout) in filters.items():
        _land(project, f"by_{name}", orders)
        project.write_table(f"by_{name}", source=str(project.landing(f"by_{name}")), key=["o_orderkey"], **layout)
    project.tarn("run")

    for name, (column, value, _) in filters.items():
        files = _data_files(project, f"by_{name}")
        in_bounds = f"{value} BETWEEN min({column}) AND max({column})"
        can_match = duckdb.sql(f"SELECT filename FROM {_parquet(files)} GROUP BY ALL HAVING {in_bounds}").fetchall()
        query = f"SELECT o_orderkey, o_comment FROM {{}} WHERE {column} = {value} ORDER BY ALL"
        ours = query.format(f"silver.by_{name}")
        found = [tuple(row.values()) for row in project.rows(ours)]
        require_same(f"for one {name}", {"tarn": found, "DuckDB": duckdb.sql(query.format(literal(orders))).fetchall()})
        opened = re.findall(r"Files Read: (\d+)", project.tarn("sql", f"EXPLAIN ANALYZE {ours}").output)
        report.figure(f"one {name}: files in the table", len(files))
        report.figure(f"one {name}: files opened", max(map(int, opened)), at_most=len(can_match))
