"""How long do the main jobs take, beside an earlier commit of this repository? Runs both in turn, each from cold.

python tools/evaluate/speed.py [main] [asv] [--against REF | --installed CLONE] [--repo PATH]

main is `bisect-perf e3nn-jax 0.17.3 0.19.2`, and asv is `asv continuous 0.17.3 0.19.2`. Every run has a fresh clone and
an empty cache. Installing is not timed. The present side is HEAD, so commit first.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
RANGE = ("0.17.3", "0.19.2")
MILESTONES = ("suspect", "confirmed")
FOLLOW_UPS = ("explaining", "later release")


class Side(NamedTuple):
    repository: Path
    commit: str
    commands: Path
    """The `bin` folder of the environment that it is installed in."""


class Run(NamedTuple):
    seconds: float
    output: str
    progress: list[tuple[float, str]]
    """Each line of standard error, with the seconds that had passed when it came."""


def commit_of(repository: Path, ref: str) -> str:
    command = ["git", "-C", repository, "rev-parse", "--quiet", "--verify", "--short", f"{ref}^{{commit}}"]
    commit = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.strip()
    return commit or sys.exit(f"{repository} has no commit {ref}.")


def clone(repository: Path, commit: str, folder: Path) -> Path:
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", repository, folder], check=True)
    subprocess.run(["git", "-C", folder, "checkout", "--quiet", "--detach", commit], check=True)
    return folder


def inherited() -> dict[str, str]:
    """Our variables, less those that would run other code than a side's own, or select other benchmarks."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "BISECT_PERF_TIER"))}


def install(commit: str, folder: Path) -> Side:
    print(f"Installing {commit}", file=sys.stderr)
    commands = clone(ROOT, commit, folder) / ".venv/bin"
    subprocess.run([sys.executable, "-m", "venv", commands.parent], check=True, env=inherited())
    pip = [commands / "pip", "install", "--quiet", "--disable-pip-version-check", folder]
    subprocess.run(pip, check=True, env=inherited())
    return Side(ROOT, commit, commands)


def timed(side: Side, program: str, *arguments: str | Path) -> Run:
    print(f"Running {program} at {side.commit}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile("w+") as output:
        folder = clone(side.repository, side.commit, Path(name, "clone"))
        variables = {**inherited(), "BISECT_PERF_CACHE": str(Path(name, "cache"))}
        command, started = [side.commands / program, *arguments], time.monotonic()
        with subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=subprocess.PIPE) as process:
            progress = [(time.monotonic() - started, line.decode(errors="replace")) for line in process.stderr or ()]
        seconds = time.monotonic() - started
        output.seek(0)
        run = Run(seconds, output.read(), progress)
    # Both programs exit with 1 for a slowdown. The time of a run that gave no answer must not become a ratio.
    if process.returncode not in (0, 1) or not run.output:
        give_up(side, run)
    return run


def give_up(side: Side, run: Run) -> None:
    sys.exit(f"{side.commit} gave no answer:\n{run.output}{''.join(line for _, line in run.progress[-20:])}")


def main_job(side: Side, case: argparse.Namespace) -> tuple[float, str]:
    run = timed(side, "bisect-perf", "e3nn-jax", *RANGE, *(["--repo", case.repo] if case.repo else []), "--json", "-")
    report = json.loads(run.output)
    culprits = [(each["commit"] or "")[:8] or f"a {each['kind']} of {each['package']}" for each in report["culprits"]]
    facts = [f"blames {', '.join(culprits) or 'nothing'}", f"{report['runs']} runs"]
    for word in MILESTONES:
        facts += [f'"{word}" after {seconds:.0f} s' for seconds, line in run.progress if word in line][:1]
    sys.stderr.writelines(line for _, line in run.progress)
    # A culprit's why and advice are complete when the next thing starts, or else with the report.
    last = max((n for n, (_, line) in enumerate(run.progress) if any(word in line for word in FOLLOW_UPS)), default=-1)
    advised = next((seconds for seconds, _ in run.progress[last + 1 :]), run.seconds)
    patches = [str(each["reduction"]["lines"]) for each in report["culprits"] if each.get("reduction")]
    facts += [f"why and advice after {advised:.0f} s", f"lines of patches: {', '.join(patches) or 'none'}"]
    return run.seconds, "; ".join(facts)


def asv_job(side: Side, case: argparse.Namespace) -> tuple[float, str]:
    run = timed(side, "asv", "continuous", *RANGE)
    if "SIGNIFICANTLY" not in run.output:  # Each of asv's conclusions has this word, and its errors exit with 1 too.
        give_up(side, run)
    worse = re.findall(r"^\| \+ .*?\| +([\d.]+) +\| \S*?\.track_(\S+)", run.output, re.MULTILINE)
    return run.seconds, f"worse: {', '.join(f'{name} {ratio}×' for ratio, name in worse) or 'nothing'}"


JOBS = {"main": main_job, "asv": asv_job}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--against", default="a822bd6", metavar="REF", help="the earlier commit (%(default)s)")
    earlier.add_argument("--installed", type=Path, metavar="CLONE", help="a clone of it that has a .venv already")
    parser.add_argument("--repo", type=lambda text: Path(text).resolve(), help="a clone of e3nn-jax, for main")
    case = parser.parse_args()
    if case.installed and not (case.installed / ".venv/bin/bisect-perf").exists():
        parser.error(f"bisect-perf is not installed in {case.installed / '.venv'}")
    with tempfile.TemporaryDirectory() as name:
        if case.installed:
            old = Side(case.installed, commit_of(case.installed, "HEAD"), case.installed.resolve() / ".venv/bin")
        else:
            old = install(commit_of(ROOT, case.against), Path(name, "old"))
        new = install(commit_of(ROOT, "HEAD"), Path(name, "new"))
        print(f"| job | {old.commit} | answer | {new.commit} | answer | ratio |\n|---|--:|---|--:|---|--:|", flush=True)
        for job in case.jobs:
            (before, old_answer), (after, new_answer) = JOBS[job](old, case), JOBS[job](new, case)
            cells = (job, f"{before:.0f} s", old_answer, f"{after:.0f} s", new_answer)
            print(f"| {' | '.join(cells)} | {after / before:.2f} |", flush=True)


if __name__ == "__main__":
    main()
