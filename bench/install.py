"""Installs a program that only some scenarios need, when one of them comes to it."""

import subprocess
from pathlib import Path

from bench.measure import REPOSITORY


def need(name: str) -> Path:
    """Calls `need_NAME` of scripts/setup.sh, and returns the folder that it fills."""
    script = f"set -euo pipefail; source scripts/setup.sh; need_{name}"
    subprocess.run(["bash", "-c", script], cwd=REPOSITORY, check=True)
    return REPOSITORY / ".dev" / name
