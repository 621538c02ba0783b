"""Sends the statements of standard input, a JSON array, to Trino. It runs in Trino's environment. Argument: PORT"""

import json
import sys
import time

from trino.dbapi import connect

if __name__ == "__main__":
    statements = json.load(sys.stdin)
    cursor = connect(host="127.0.0.1", port=int(sys.argv[1]), user="bench", timezone="UTC").cursor()
    started = time.perf_counter()
    for statement in statements:
        cursor.execute(statement).fetchall()
    print(time.perf_counter() - started)
