"""What the command line chose, and the sizes and folders that follow from it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PEERS = ("duckdb", "pyiceberg", "spark", "trino")


@dataclass(frozen=True)
class Options:
    folder: Path
    scale: float
    rounds: int = 1
    seed: int = 1
    tarn: Path = Path("build/release/tarn")
    floor: Path | None = None
    peers: frozenset[str] = frozenset()

    def scaled(self, count: int, at_least: int = 1) -> int:
        return max(at_least, round(count * self.scale))

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A new folder, which is removed afterwards."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.folder) as folder:
            yield Path(folder)
