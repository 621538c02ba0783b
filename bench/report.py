"""What the benchmarks print."""

import sys


def progress(message: str) -> None:
    print(message, file=sys.stderr)


def print_columns(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for label, *cells in lines:
        print(label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
