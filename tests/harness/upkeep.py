"""Short ways to drop and to erase a table's events."""

import json
import time
from typing import Any

from harness.project import Project


def retain(project: Project, name: str, *flags: str) -> str:
    """Drops all that bronze has, and leaves the table's file as it was, so that runs drop nothing."""
    file = project.root / f"tables/{name}.yml"
    keys = file.read_text()
    file.write_text(keys + "retention: {bronze: 1s}\n")
    time.sleep(1.05)
    result = project.tarn("maintain", name, "--expire", *flags)
    file.write_text(keys)
    return result.stdout


def erase(project: Project, where: str, *args: str, table: str = "people", expect: int = 0) -> Any:
    return json.loads(project.tarn("erase", table, "--where", where, "--yes", "--json", *args, expect=expect).stdout)
