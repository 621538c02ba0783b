"""Sends the statements of standard input, a JSON array, to Trino. It runs in Trino's environment.

Arguments: PORT, and `--rows` to print the last statement's rows in place of the seconds.
"""

import json
import sys
import time
from typing import Any

from trino.dbapi import connect
from trino.exceptions import TrinoQueryError


def rows_of(cursor: Any, statement: str) -> Any:
    """A server that has just started takes some seconds to learn that its own node has the catalogs."""
    for _ in range(60):
        try:
            return cursor.execute(statement).fetchall()
        except TrinoQueryError as error:
            if error.error_name != "NO_NODES_AVAILABLE":
                raise
            time.sleep(0.5)
    raise TimeoutError("Trino has no node")


if __name__ == "__main__":
    statements = json.load(sys.stdin)
    cursor = connect(host="127.0.0.1", port=int(sys.argv[1]), user="bench", timezone="UTC").cursor()
    started = time.perf_counter()
    for statement in statements:
        rows = rows_of(cursor, statement)
    print(json.dumps(rows) if "--rows" in sys.argv else time.perf_counter() - started)
