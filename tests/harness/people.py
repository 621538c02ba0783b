"""A small table with every common flaw, on which the tests of each check language are measured."""

import json
from pathlib import Path
from typing import Any

from harness.project import Project

COLUMNS = ("id", "name", "age", "country", "score", "joined", "boss")
PEOPLE = [
    (1, "Ann", 30, "DE", 1.5, "2024-01-01", None),
    (2, "Bob", 17, "FR", 2.5, "2024-01-02", 1),
    (3, None, 45, "DE", None, "2024-01-03", 1),
    (4, " ", None, "XX", 4.0, "2024-01-05", 9),
    (4, "O'Neil", 30, None, 4.0, "2024-01-06", 9),
]
COUNTRIES = ("DE", "FR", "US")


def load_people(project: Project) -> None:
    """Makes silver.people, and silver.countries with the column `code`."""
    project.table("people")
    project.land("people", *(dict(zip(COLUMNS, row, strict=True)) for row in PEOPLE))
    project.table("countries")
    project.land("countries", *({"code": code} for code in COUNTRIES))
    project.run()


def checked(project: Project, *args: str | Path, expect: int = 3) -> list[dict[str, Any]]:
    """The results of `tarn check`, in the order of each table's checks."""
    report = json.loads(project.tarn("check", "--json", *args, expect=expect).stdout)
    return [check | {"table": step["table"]} for step in report["steps"] for check in step["checks"]]


def outcomes(step: dict[str, Any]) -> list[str]:
    """Of a run's step, without the gate on rejected rows that every silver table has."""
    return [check["outcome"] for check in step["checks"] if not check["name"].startswith("max_rejected")]


def verdicts(results: list[dict[str, Any]]) -> list[tuple[str, Any]]:
    """Each outcome with its value, or else with the reason that it has none."""
    return [(r["outcome"], r["detail"] if r["value"] is None else round(r["value"], 4)) for r in results]


def problems_by_line(project: Project, file: str) -> dict[int, str]:
    """What `tarn validate` refuses in a file."""
    problems: dict[int, str] = {}
    for line in project.tarn("validate", expect=2).stderr.splitlines():
        if f"{file}:" in line:
            number, message = line.split(f"{file}:", 1)[1].split(":", 1)
            problems[int(number)] = problems.get(int(number), "") + message
    return problems
