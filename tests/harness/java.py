"""Runs a short Java program to its end."""

import os
import subprocess
import sys
from pathlib import Path


def run_jvm(class_path: list[Path], *args: str | Path) -> str:
    """Returns its standard output. It runs in UTC, and sees nothing of this process's environment."""
    command = [
        Path(sys.prefix, "lib/jvm/bin/java"),
        "-Xmx512m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:-UsePerfData",
        "-Djava.net.preferIPv4Stack=true",
        "-Duser.timezone=UTC",
        "-cp",
        ":".join(map(str, class_path)),
        *args,
    ]
    environment = {"AWS_EC2_METADATA_DISABLED": "true", "LC_ALL": "C.UTF-8", "PATH": os.defpath}
    result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=600, check=False)
    if result.returncode:
        raise RuntimeError(f"Java exited with {result.returncode}:\n{result.stdout[-2000:]}{result.stderr[-4000:]}")
    return result.stdout
