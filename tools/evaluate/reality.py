"""Does the simulation hold on this machine? Runs real searches over generated repositories.

python tools/evaluate/reality.py [--unchanged 30] [--planted 20]
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from generated import SCRIPT, history

import bisect_perf

COMMITS = 16
_LOAD = """
import random, time
while True:
    busy_until = time.monotonic() + random.uniform(0.2, 2)
    while time.monotonic() < busy_until:
        pass
    time.sleep(random.uniform(0.2, 2))
"""


@contextmanager
def load(processes: int = 2) -> Iterator[None]:
    running = [subprocess.Popen([sys.executable, "-c", _LOAD]) for _ in range(processes)]
    try:
        yield
    finally:
        for process in running:
            process.kill()
            process.wait()


def search(seed: int, ratio: float) -> tuple[str, int]:
    """The outcome, and the number of processes."""
    culprit = random.Random(seed).randint(1, COMMITS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commits = history(folder / "repository", COMMITS, {culprit: ratio}, seed)
        (folder / "script").mkdir()
        (script := folder / "script" / "work.py").write_text(SCRIPT)
        options = bisect_perf.Options(script=script, cache_dir=folder / "cache", advice=False, explain=False)
        report = bisect_perf.find(str(folder / "repository"), commits[0], commits[-1], options)
    blamed = [[found.commit] if found.commit else found.candidates for found in report.culprits]
    if any(ratio == 1 or commits[culprit] not in suspects for suspects in blamed):
        return "wrong blame", report.runs
    return ("exact" if len(blamed[0]) == 1 else "range") if blamed else report.verdict, report.runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unchanged", type=int, default=30, help="searches with no step; half run beside a load")
    parser.add_argument("--planted", type=int, default=20, help="searches with a 1.5× step")
    options = parser.parse_args()
    kinds = [
        ("no change", options.unchanged // 2, 1.0, nullcontext),
        ("no change, beside a load", options.unchanged - options.unchanged // 2, 1.0, load),
        ("a 1.5× step", options.planted, 1.5, nullcontext),
    ]
    print("| history | outcomes | median processes |\n|---|---|--:|")
    for number, (name, count, ratio, surroundings) in enumerate(kind for kind in kinds if kind[1]):
        with surroundings():
            outcomes, runs = zip(*(search(1000 * number + i, ratio) for i in range(count)), strict=True)
        tally = ", ".join(f"{times} {outcome}" for outcome, times in Counter(outcomes).most_common())
        print(f"| {name} | {tally} | {statistics.median(runs):.0f} |", flush=True)


if __name__ == "__main__":
    main()
