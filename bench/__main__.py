"""Runs the orders workload through tarn and a plain DuckDB script, and checks that both give the same rows."""

import argparse
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bench.compaction import compare_compaction
from bench.contenders import Contender, DuckDBScript, Tarn
from bench.measure import Measurement
from bench.report import print_columns, progress
from bench.workload import CHECKS, COLUMNS, Step, generate

Results = dict[tuple[str, str], list[Measurement]]  # by step and contender


def settle(step: Step) -> None:
    """Gives each contender its input in the page cache, and none of the other's writes to wait for."""
    for file in step.files:
        with file.open("rb") as stream:
            while stream.read(1 << 24):
                pass
    os.sync()


def run_round(contenders: list[tuple[str, Contender]], steps: list[Step], results: Results) -> None:
    for step in steps:
        for name, contender in contenders:
            settle(step)
            measured = contender.apply(step)
            results[step.name, name].append(measured)
            progress(f"  {step.name}, {name}: {measured.seconds:.2f} s")
        contents = {name: contender.contents() for name, contender in contenders}
        if len(set(contents.values())) != 1:
            sys.exit(f"the rows differ after {step.name}: {contents}")


def print_table(steps: list[Step], results: Results) -> None:
    lines = [["step", "events", "tarn, s", "DuckDB, s", "DuckDB / tarn", "tarn, MB", "DuckDB, MB"]]
    for step in steps:
        both = results[step.name, "tarn"], results[step.name, "DuckDB"]
        tarn, script = (statistics.median(run.seconds for run in runs) for runs in both)
        peaks = (f"{max(run.peak_bytes for run in runs) / 1e6:,.0f}" for runs in both)
        lines.append([step.name, f"{step.events:,}", f"{tarn:.2f}", f"{script:.2f}", f"{script / tarn:.2f}", *peaks])
    print_columns(lines)


def compare_tokenizing(binary: Path, folder: Path, load: Step, column: str, rounds: int) -> None:
    """Prints what the load costs with one column tokenized, beside its cost without."""
    seconds: dict[str, list[float]] = defaultdict(list)
    counts = f"SELECT count({column}) AS present, count(DISTINCT {column}) AS different FROM silver.orders"
    for number in range(rounds):
        with tempfile.TemporaryDirectory(prefix="tables-", dir=folder) as work:
            clear, tokenized = Tarn(binary, Path(work, "clear")), Tarn(binary, Path(work, "tokenized"), column)
            contenders = [("clear", clear), ("tokenized", tokenized)]
            for name, contender in contenders[::-1] if number % 2 else contenders:
                settle(load)
                seconds[name].append(contender.apply(load).seconds)
                progress(f"round {number + 1}, {name}: {seconds[name][-1]:.2f} s")
            in_vault = tokenized.row(
                f"{counts} WHERE {column} IN (SELECT 'tk1_' || lower(hex(token)) FROM state.vault)"
            )
            if in_vault != clear.row(counts):
                sys.exit(f"the tokens of {column} do not match its values")
    without, with_tokens = (statistics.median(seconds[name]) for name in ("clear", "tokenized"))
    print(f"load of {load.events:,} events: {without:.2f} s clear, {with_tokens:.2f} s with {column} tokenized")
    print(f"tokenized / clear: {with_tokens / without:.2f}")


def compare_checking(binary: Path, folder: Path, steps: list[Step], rounds: int) -> None:
    """Prints what each step costs with ten ordinary checks, beside its cost without."""
    results: Results = defaultdict(list)
    for number in range(rounds):
        progress(f"round {number + 1} of {rounds}")
        with tempfile.TemporaryDirectory(prefix="tables-", dir=folder) as work:
            plain, checked = Tarn(binary, Path(work, "plain")), Tarn(binary, Path(work, "checked"))
            checked.add_checks(CHECKS)
            contenders: list[tuple[str, Contender]] = [("plain", plain), ("checked", checked)]
            run_round(contenders[::-1] if number % 2 else contenders, steps, results)
            passed = checked.row(
                "SELECT count(*) AS n FROM ops.checks WHERE outcome = 'pass' AND kind != 'max_rejected'"
            )["n"]
            if passed != len(CHECKS) * len(steps):
                sys.exit(f"{passed} checks passed, not {len(CHECKS)} in each step")
    for step in steps:
        without, with_checks = (
            statistics.median(run.seconds for run in results[step.name, name]) for name in ("plain", "checked")
        )
        print(
            f"{step.name}: {without:.3f} s plain, {with_checks:.3f} s with {len(CHECKS)} checks; "
            f"checked / plain: {with_checks / without:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--tarn", type=Path, required=True, help="the binary to measure")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of events (default: 1)")
    parser.add_argument("--repeat", type=int, default=3, help="rounds to take the median of (default: 3)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the events (default: 1)")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for input and tables (%(default)s)")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--checks", action="store_true", help="compare tarn with and without ten checks, instead")
    instead.add_argument("--compact", action="store_true", help="compare tarn's compaction with Spark's, instead")
    instead.add_argument(
        "--tokenize",
        nargs="?",
        const="email",
        choices=[name for name, _, _ in COLUMNS],
        metavar="COLUMN",
        help="compare tarn's load with and without this column (default: email) tokenized, instead",
    )
    args = parser.parse_args()
    if args.scale <= 0 or args.repeat < 1:
        parser.error("--scale and --repeat must be positive")

    progress(f"preparing the input in {args.folder}")
    steps = generate(args.folder.resolve(), args.scale, args.seed)
    if args.checks:
        compare_checking(args.tarn.resolve(), args.folder.resolve(), steps, args.repeat)
        return
    if args.compact:
        compare_compaction(args.tarn.resolve(), args.folder.resolve(), steps, args.scale, args.repeat)
        return
    if args.tokenize:
        compare_tokenizing(args.tarn.resolve(), args.folder.resolve(), steps[0], args.tokenize, args.repeat)
        return
    results: Results = defaultdict(list)
    for number in range(args.repeat):
        progress(f"round {number + 1} of {args.repeat}")
        with tempfile.TemporaryDirectory(prefix="tables-", dir=args.folder) as work:
            contenders: list[tuple[str, Contender]] = [
                ("tarn", Tarn(args.tarn.resolve(), Path(work, "tarn"))),
                ("DuckDB", DuckDBScript(Path(work, "duckdb"))),
            ]
            run_round(contenders[::-1] if number % 2 else contenders, steps, results)

    print_table(steps, results)
    print(f"\nMedian seconds and highest peak memory of {args.repeat} round(s) on {os.process_cpu_count()} cores.")
    print("Both gave the same raw and current rows after every step.")


if __name__ == "__main__":
    main()
