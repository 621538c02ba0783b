"""The orders workload, on input larger than `memory_limit`."""

import pytest

from bench.contenders import DuckDBScript, Tarn
from bench.workload import generate


@pytest.mark.parametrize(("scale", "limit_mb"), [(0.2, 256), pytest.param(1, 512, marks=pytest.mark.slow)])
@pytest.mark.usefixtures("plain_heap")
def test_run_stays_under_its_memory_limit(binary, tmp_path, scale, limit_mb):
    tarn = Tarn(binary, tmp_path / "tarn")
    with (tmp_path / "tarn/tarn.yml").open("a") as settings:
        settings.write(f"memory_limit: {limit_mb}MB\n")
    script = DuckDBScript(tmp_path / "script")

    peaks_mb = {}
    for step in generate(tmp_path, scale, seed=1):
        peaks_mb[step.name] = tarn.apply(step).peak_bytes >> 20
        script.apply(step)

    assert tarn.contents() == script.contents()
    assert max(peaks_mb.values()) <= limit_mb, peaks_mb
