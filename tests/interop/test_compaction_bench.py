"""The compaction benchmark's harness, at a scale too small to measure anything."""

import subprocess
import sys


def test_bench_compacts_both_tables(binary, tmp_path, pytestconfig):
    command = [sys.executable, "-m", "bench", "--tarn", binary, "--scale=0.002", "--repeat=1", "--folder", tmp_path]

    lines = subprocess.check_output([*command, "--compact"], cwd=pytestconfig.rootpath, text=True).splitlines()

    assert [line.split()[:-6] for line in lines[-2:]] == [["small", "files", "20"], ["orders", "5"]]
