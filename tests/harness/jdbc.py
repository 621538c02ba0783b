"""Java programs that use the Postgres JDBC driver."""

from pathlib import Path

from bench.install import need
from harness.java import run_jvm

PROBE = Path(__file__).parent.parent / "services/jdbc/Probe.java"


def run_java(source: Path, *args: str) -> str:
    """Runs a program of one file, and returns what it printed."""
    return run_jvm([need("jdbc") / "*"], source, *args)
