"""Sends the statements of standard input, a JSON array, to Trino. It runs in Trino's environment.

Arguments: PORT, and `--rows` to print the last statement's rows in place of the seconds.
"""

import json
import sys
import time

from trino.dbapi import connect

if __name__ == "__main__":
    statements = json.load(sys.stdin)
    cursor = connect(host="127.0.0.1", port=int(sys.argv[1]), user="bench", timezone="UTC").cursor()
    started = time.perf_counter()
    for statement in statements:
        rows = cursor.execute(statement).fetchall()
    print(json.dumps(rows) if "--rows" in sys.argv else time.perf_counter() - started)
