"""The orders workload: a stream of events, cut into steps and written as files."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.events import Events, Stream
from bench.options import Options
from bench.shape import ORDERS, Shape

LOAD_EVENTS = 5_000_000
BATCH_EVENTS = 500_000
TRICKLE_EVENTS = 10_000
FILE_BYTES = 128_000_000


@dataclass(frozen=True)
class Step:
    name: str
    files: list[Path]

    def link_into(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for file in self.files:
            (folder / file.name).hardlink_to(file)


class Workload:
    def __init__(self, options: Options, loaded: int, shape: Shape = ORDERS, folder: Path | None = None) -> None:
        """Without a `folder`, the files are kept for later runs."""
        self.stream = Stream(shape, options.seed, loaded)
        self.events = 0  # in the steps so far
        self._trickle_events = options.scaled(TRICKLE_EVENTS)
        self._folder = folder or _cache(options.folder) / f"{shape.name}-{loaded}-seed{options.seed}"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._events_per_file = FILE_BYTES * 1000 // len(Events(self.stream, 0, 1000).json_lines())

    def continue_in(self, folder: Path) -> None:
        """Writes the files of later steps to this new folder."""
        folder.mkdir()
        self._folder = folder

    def load(self) -> Step:
        return self.step("load", self.stream.loaded)

    def trickle(self) -> Step:
        return self.step("trickle", self._trickle_events)

    def step(self, name: str, events: int) -> Step:
        """The stream's next events."""
        firsts = range(self.events, self.events + events, self._events_per_file)
        self.events += events
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            return Step(name, list(pool.map(self._file, firsts, [*firsts[1:], self.events])))

    def _file(self, first: int, end: int) -> Path:
        file = self._folder / f"{first:012}-{end:012}.json"
        if not file.exists():
            unfinished = file.with_suffix(".part")
            unfinished.write_bytes(Events(self.stream, first, end).json_lines())
            unfinished.rename(file)
        return file


def three_steps(options: Options, shape: Shape = ORDERS, share: float = 1) -> list[Step]:
    """Load, batch and trickle. `share` makes the first two smaller."""
    workload = Workload(options, options.scaled(round(LOAD_EVENTS * share)), shape)
    return [workload.load(), workload.step("batch", options.scaled(round(BATCH_EVENTS * share))), workload.trickle()]


def generate(folder: Path, scale: float, seed: int) -> list[Step]:
    """The three steps, for a test that has no command line."""
    return three_steps(Options(folder, scale, seed=seed))


def _cache(folder: Path) -> Path:
    """The folder for input that this version of the generator makes. Those of other versions are removed."""
    sources = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("events.py", "shape.py"))
    cache = folder / f"input-{hashlib.sha256(sources).hexdigest()[:8]}"
    for other in folder.glob("input-*"):
        if other != cache:
            shutil.rmtree(other)
    return cache
