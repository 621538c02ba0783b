"""The benchmark's harness, at a scale too small to measure anything."""

import subprocess
import sys
from collections import defaultdict

import pytest

from bench.__main__ import run_round
from bench.contenders import DuckDBScript, Tarn
from bench.workload import generate


def test_bench_reports_each_step(binary, tmp_path, pytestconfig):
    command = [sys.executable, "-m", "bench", "--tarn", binary, "--scale=0.002", "--repeat=1", "--folder", tmp_path]

    lines = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True).splitlines()

    assert [line.split()[:2] for line in lines[1:4]] == [["load", "10,000"], ["batch", "1,000"], ["trickle", "20"]]


def test_bench_compares_the_load_with_a_tokenized_column(binary, tmp_path, pytestconfig):
    command = [sys.executable, "-m", "bench", "--tarn", binary, "--scale=0.002", "--repeat=1", "--folder", tmp_path]

    output = subprocess.check_output([*command, "--tokenize"], cwd=pytestconfig.rootpath, text=True)

    assert "with email tokenized" in output
    assert float(output.rpartition("tokenized / clear:")[2]) > 0


def test_bench_compares_each_step_with_checks(binary, tmp_path, pytestconfig):
    command = [sys.executable, "-m", "bench", "--tarn", binary, "--scale=0.001", "--repeat=1", "--folder", tmp_path]

    lines = subprocess.check_output([*command, "--checks"], cwd=pytestconfig.rootpath, text=True).splitlines()

    assert [line.partition(":")[0] for line in lines if "with 10 checks" in line] == ["load", "batch", "trickle"]


def test_bench_stops_when_the_rows_differ(binary, tmp_path):
    [load, *_] = generate(tmp_path, scale=0.001, seed=1)
    tarn = Tarn(binary, tmp_path / "tarn")
    event = load.files[0].read_text().splitlines()[0]
    (tmp_path / "tarn/landing/surplus.json").write_text(event)
    contenders = [("tarn", tarn), ("DuckDB", DuckDBScript(tmp_path / "script"))]

    with pytest.raises(SystemExit, match="the rows differ after load"):
        run_round(contenders, [load], defaultdict(list))
