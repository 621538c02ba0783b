"""Reading the results of checks."""

from pathlib import Path

from harness.project import Project, Report, Row


def results(report: Report) -> dict[str, Row]:
    """Each declared check's result, by its name."""
    found = (check for step in report.steps.values() for check in step["checks"])
    return {check["name"]: check for check in found if check["kind"] != "max_rejected"}


def verdicts(report: Report) -> dict[str, tuple[str, float | None]]:
    return {name: (check["outcome"], check["value"]) for name, check in results(report).items()}


def details(report: Report) -> list[tuple[str, str]]:
    return [(check["outcome"], check["detail"]) for check in results(report).values()]


def check(project: Project, *args: str | Path, expect: int = 0) -> Report:
    return Report.parse(project.tarn("check", "--json", *args, expect=expect).stdout)
