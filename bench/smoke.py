"""Runs the benchmark for its tests, at a scale too small to measure anything."""

import re
import subprocess
import sys
from pathlib import Path

from bench.measure import REPOSITORY


def figures(binary: Path, folder: Path, *args: str) -> list[str]:
    """The labels of the figures that it prints."""
    command = [sys.executable, "-m", "bench", f"--tarn={binary}", f"--folder={folder}", "--scale=0.001", "--repeat=1"]
    output = subprocess.check_output([*command, *args], cwd=REPOSITORY, text=True)
    tables = [table.splitlines() for table in output.split("\n\n") if table.startswith("figure")]
    return [re.split(r" {2,}", line)[0] for _, *lines in tables for line in lines]
