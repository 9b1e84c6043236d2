"""Does the simulation hold on this machine? Runs real searches over generated repositories.

python tools/evaluate/reality.py [--unchanged 30] [--planted 20] [--paired]

By default a script prints its time, and the step is 1.5×. With --paired it is a statement's steady state and 7%, with
`--min-change 5` and `--budget 2m`, and the other commits change only comments. Half of the searches run beside a load.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from generated import SCRIPT, commented_history, history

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


def search(seed: int, ratio: float, paired: bool) -> tuple[str, int, float]:
    """The outcome, the number of processes, and the seconds."""
    culprit = random.Random(seed).randint(1, COMMITS)
    with tempfile.TemporaryDirectory() as name, chdir(name):
        folder = Path(name)
        commits = (commented_history if paired else history)(folder / "repository", COMMITS, {culprit: ratio}, seed)
        (folder / "script").mkdir()
        (script := folder / "script" / "work.py").write_text(SCRIPT)
        options = bisect_perf.Options(cache_dir=folder / "cache", advice=False, explain=False, seed=seed)
        if paired:
            statement = {"stmt": "work()", "setup": "from demo.work import work", "bench": "steady"}
            options = replace(options, **statement, min_change=5, budget=120)
        else:
            options = replace(options, script=script)
        report = bisect_perf.find(str(folder / "repository"), commits[0], commits[-1], options)
    blamed = [[found.commit] if found.commit else found.candidates for found in report.culprits]
    if any(ratio == 1 or commits[culprit] not in suspects for suspects in blamed):
        outcome = "wrong blame"
    else:
        outcome = ("exact" if len(blamed[0]) == 1 else "range") if blamed else report.verdict
    print(f"seed {seed}: {outcome}, {report.runs} processes, {report.seconds:.0f} s", file=sys.stderr)
    return outcome, report.runs, report.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--unchanged", type=int, default=30, help="searches with no step")
    parser.add_argument("--planted", type=int, default=20, help="searches with a step")
    parser.add_argument("--paired", action="store_true")
    options = parser.parse_args()
    step = 1.07 if options.paired else 1.5
    kinds = [
        (f"{name}{beside}", share, ratio, surroundings)
        for name, count, ratio in (("no change", options.unchanged, 1.0), (f"a {step}× step", options.planted, step))
        for beside, share, surroundings in (
            ("", count // 2, nullcontext),
            (", beside a load", count - count // 2, load),
        )
    ]
    print("| history | outcomes | median processes | median seconds | most seconds |\n|---|---|--:|--:|--:|")
    for number, (name, count, ratio, surroundings) in enumerate(kind for kind in kinds if kind[1]):
        with surroundings():
            searches = [search(1000 * number + i, ratio, options.paired) for i in range(count)]
        outcomes, runs, seconds = zip(*searches, strict=True)
        tally = ", ".join(f"{times} {outcome}" for outcome, times in Counter(outcomes).most_common())
        figures = (statistics.median(runs), statistics.median(seconds), max(seconds))
        print(f"| {name} | {tally} | {' | '.join(f'{figure:.0f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main()
