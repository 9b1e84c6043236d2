"""What does a thin environment cost? Makes them with virtualenv, as the builder does, and with `uv venv`, in turn.

python tools/evaluate/thin_environments.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from uv import find_uv_bin

from bisect_perf.environments.builder import create_virtual_environment


def main() -> None:
    python = Path(sys.executable).resolve()
    with tempfile.TemporaryDirectory() as name:
        makers = {
            "virtualenv": lambda folder: create_virtual_environment(python, folder, Path(name, "data")),
            "uv venv": lambda folder: subprocess.run([find_uv_bin(), "venv", "-q", "-p", python, folder], check=True),
        }
        seconds = {maker: [] for maker in makers}
        for number in range(30):
            for maker, make in makers.items():
                started = time.perf_counter()
                make(Path(name, f"{maker} {number}"))
                seconds[maker].append(time.perf_counter() - started)
    print("| made by | the first | the median of 30 |\n|---|--:|--:|")
    for maker, taken in seconds.items():
        print(f"| {maker} | {1000 * taken[0]:.0f} ms | {1000 * statistics.median(taken):.0f} ms |")


if __name__ == "__main__":
    main()
