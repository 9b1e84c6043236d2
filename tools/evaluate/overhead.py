"""What does the tool itself cost? Searches generated histories of two lengths, whose costs are declared.

python tools/evaluate/overhead.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from generated import long_history, printing

_OWN_USE = """
import json, resource, sys
from bisect_perf import cli
from bisect_perf.probe.gauges import peak_memory
cli.run(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_SELF)
print(json.dumps([used.ru_utime + used.ru_stime, peak_memory()]))
"""


def wall(*arguments: object) -> tuple[float, str]:
    started = time.monotonic()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True)
    return time.monotonic() - started, done.stdout


def row(commits: int, folder: Path) -> str:
    good, culprit = long_history(folder / "repository", commits, commits // 3)
    (folder / "script").mkdir()
    (script := folder / "script" / "cost.py").write_text(printing("demo"))
    search = ("-c", _OWN_USE, folder / "repository", good, "HEAD", "--script", script, "--no-explain")
    search += ("--cache-dir", folder / "cache", "--out", folder / "report")
    seconds, peak = json.loads(wall(*search)[1].splitlines()[-1])
    report = json.loads((folder / "report" / "report.json").read_text())
    assert [found["commit"] for found in report["culprits"]] == [culprit]
    return f"| {commits:,} | {report['runs']} | {seconds:.1f} s | {peak / 2**20:.0f} MiB | {wall(*search)[0]:.1f} s |"


def main() -> None:
    print(f"--help: {statistics.median(wall('-m', 'bisect_perf', '--help')[0] for _ in range(9)):.2f} s\n")
    print("| commits | processes | own CPU time | own peak memory | repeated |\n|--:|--:|--:|--:|--:|")
    for commits in (1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            print(row(commits, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
