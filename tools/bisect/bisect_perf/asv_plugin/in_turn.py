"""Run asv's own benchmark script for several benchmarks in turn, in one process.

python in_turn.py SEPARATOR COMMANDS

COMMANDS is a JSON list of the script's command lines, and SEPARATOR is printed between their outputs. The first failure
ends the process. This file runs in the measured environment, so it needs only Python 3.8 and its standard library.
"""

import json
import os
import runpy
import sys


def main() -> None:
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]  # This folder's modules must not shadow the measured ones.
    separator, commands = sys.argv[1], json.loads(sys.argv[2])
    for position, command in enumerate(commands):
        if position:
            sys.stderr.flush()
            print(separator, end="", flush=True)
        sys.argv[:] = command
        try:
            runpy.run_path(command[0], run_name="__main__")
        except SystemExit as ending:  # The script exits even when it succeeds.
            if ending.code:
                raise


if __name__ == "__main__":
    main()
