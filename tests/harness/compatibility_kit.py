"""Iceberg's REST compatibility kit, run against a catalog that is already serving."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyspark

from bench.install import need
from harness.java import run_jvm


@dataclass(frozen=True)
class Outcome:
    status: Literal["passed", "skipped", "failed"]
    message: str  # why it was skipped, or the failure and where in the test it arose


def run_kit(url: str, properties: dict[str, str], scratch: Path, only: str | None = None) -> dict[str, Outcome]:
    """By names such as `CatalogTests.testRenameTable`, in which the regular expression `only` is searched.

    The cases of a test with parameters end in `#1`, `#2` and so on. A class that cannot start fails under its own name.
    `url` is without `/v1`. Tests that choose a location for a table or a view choose one under `scratch`.
    """
    jars = need("compatibility_kit")
    hadoop = Path(pyspark.__file__).with_name("jars").glob("hadoop-client-*.jar")
    scratch.mkdir(parents=True, exist_ok=True)
    report = scratch / "outcomes.json"
    settings = {"rck.local": "false", "uri": url, "java.io.tmpdir": scratch, **properties}
    options = [f"-D{name}={value}" for name, value in settings.items()]
    run_jvm([jars / "runner", jars / "*", *hadoop], *options, "org.apache.iceberg.rest.Runner", report, only or "")
    outcomes = {name: Outcome(**outcome) for name, outcome in json.loads(report.read_text()).items()}
    if not outcomes:
        raise LookupError(f"no test of the kit matches {only}")
    return outcomes
