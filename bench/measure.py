"""Measures wall time and peak memory, of a command or of work in a running server."""

import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    output: str = ""


def settle(files: Iterable[Path] = ()) -> None:
    """Gives the next program these files in the page cache, and no one else's writes to wait for."""
    buffer = bytearray(1 << 20)
    for file in files:
        with file.open("rb", buffering=0) as stream:
            while stream.readinto(buffer):
                pass
    os.sync()


def measure(command: Sequence[str | Path], stdin: str = "") -> Measurement:
    # A child's peak starts from its parent's size, so a small process stands between the caller and the command.
    between = [sys.executable, "-I", "-S", __file__, *command]
    result = subprocess.run(between, input=stdin, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return Measurement(**json.loads(result.stdout))


def measure_script(name: str, *args: str | Path, stdin: str = "", python: str | Path = sys.executable) -> Measurement:
    """Runs a module of bench/peers, whose last line of output is the seconds that it took once it had started."""
    measured = measure([python, "-m", f"bench.peers.{name}", *args], stdin)
    output, _, seconds = measured.output.rstrip().rpartition("\n")
    return replace(measured, seconds=float(seconds), output=output)


def measure_in_server(pid: int, work: Callable[[], object]) -> Measurement:
    started = time.perf_counter()
    work()
    return Measurement(time.perf_counter() - started, peak_bytes_since_start(pid))


def peak_bytes_since_start(pid: int) -> int:
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024


def _main(command: list[str]) -> int:
    started = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    seconds = time.perf_counter() - started
    if result.returncode != 0:
        print(f"{result.stdout}exit status {result.returncode}")
        return 1
    peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    print(json.dumps(asdict(Measurement(seconds, peak_bytes, result.stdout))))
    return 0


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
