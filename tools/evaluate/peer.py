"""How long does an answer take, beside a well-configured `asv find`? Runs both in turn, cold and then warm.

python tools/evaluate/peer.py [--repo PATH --good REF --bad REF --bench NAME [--suite DIR] [--package NAME]]

With no arguments it generates a history with two steps. asv is given every advantage: the lock that bisect-perf
resolved, uv as its installer, bytecode, and one round. Warm, both keep their environments and measure anew.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from generated import SUITE, history
from uv import find_uv_bin

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.history.settings import read_settings
from bisect_perf.system.cache import Cache
from bisect_perf.workloads.catalogue import FOLDER


def timed(*command: object, **options: Any) -> tuple[float, str]:
    started = time.monotonic()
    done = subprocess.run([sys.executable, "-m", *map(str, command)], stdout=subprocess.PIPE, text=True, **options)
    return time.monotonic() - started, done.stdout


def ours(case: argparse.Namespace, folder: Path) -> tuple[float, float | None, dict[str, Any]]:
    """The seconds in all and until the first suspect, and the report. Like asv, it gives no advice, why or patch."""
    subject = [case.package, "--repo", case.repo] if case.package else [case.repo]
    command = [
        *(sys.executable, "-m", "bisect_perf", "find", *subject, case.good, case.bad),
        *("--bench", f"^{re.escape(case.bench)}$", *(["--suite", case.suite] if case.suite else [])),
        *("--cache-dir", folder / "cache", "--fresh", "--json", folder / "report.json"),
        *("--no-advice", "--no-explain", "--no-reduce"),
    ]
    started, suspected = time.monotonic(), None
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as search:
        for line in search.stderr or ():
            sys.stderr.write(line)
            suspected = suspected or (time.monotonic() - started if "] suspect: " in line else None)
    if search.returncode not in (0, 3) or not (folder / "report.json").exists():
        sys.exit("bisect-perf gave no answer.")
    return time.monotonic() - started, suspected, json.loads((folder / "report.json").read_text("utf-8"))


def configure_asv(case: argparse.Namespace, folder: Path, environment: dict[str, Any]) -> None:
    shutil.copytree(case.suite or FOLDER, folder / "benchmarks")
    module, _, function = case.bench.partition("(")[0].partition(".")
    with (folder / "benchmarks" / f"{module}.py").open("a") as file:
        file.write(f"\n{function}.rounds = 1\n")
    (folder / "lock.txt").write_text("\n".join(environment["pins"]))
    uv, python = find_uv_bin(), "--python {env_dir}/bin/python"
    config = {
        "version": 1,
        "project": case.package or "project",
        "repo": str(case.repo),
        "branches": [case.bad],
        "environment_type": "virtualenv",
        "pythons": [environment["python"]],
        "launch_method": "spawn",
        "build_command": [f"{uv} build --wheel {python} --out-dir {{build_cache_dir}} {{build_dir}}"],
        "install_command": [
            f"{uv} pip install --no-deps --compile-bytecode {python} -r {{conf_dir}}/lock.txt {{wheel_file}}"
        ],
        "uninstall_command": [],
        "build_cache_size": 100,
    }
    config["install_command"][0] += " --reinstall-package " + environment["package"]
    (folder / "asv.conf.json").write_text(json.dumps(config))


def asv_find(case: argparse.Namespace, folder: Path, python: Path) -> tuple[float, str]:
    variables = {**os.environ, "HOME": str(folder), "UV_CACHE_DIR": str(folder / "uv")}
    variables["PATH"] = f"{python.parent}{os.pathsep}{variables['PATH']}"
    variables["UV_DEFAULT_INDEX"] = default.written if (default := read_settings().default) else ""
    timed("asv", "machine", "--yes", cwd=folder, env=variables)
    pattern = f"^{re.escape(case.bench)}$"
    seconds, output = timed(
        "asv", "find", "--skip-save", f"{case.good}..{case.bad}", pattern, cwd=folder, env=variables
    )
    blamed = re.search(r"Greatest regression found: (\w+)", output)
    if not blamed:
        sys.exit(f"asv find gave no answer:\n{output}")
    return seconds, blamed[1]


def generate(case: argparse.Namespace, folder: Path) -> None:
    case.repo, case.suite, case.bench = folder / "repository", folder / "suite", "work.time_work"
    commits = history(case.repo, 100, {31: 5, 77: 2})
    case.good, case.bad = commits[0], commits[-1]
    case.suite.mkdir()
    (case.suite / "__init__.py").touch()
    (case.suite / "work.py").write_text(SUITE)
    print(f"The culprits are {commits[31][:8]} and {commits[77][:8]}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repo", type=lambda text: Path(text).resolve())
    parser.add_argument("--good")
    parser.add_argument("--bad")
    parser.add_argument("--bench", help="one benchmark's full name")
    parser.add_argument("--suite", type=Path, help="an asv folder; by default the built-in suites")
    parser.add_argument("--package", help="the name on the index, to search its releases first")
    parser.add_argument("--cold-only", action="store_true")
    case = parser.parse_args()
    if case.repo and not (case.good and case.bad and case.bench):
        parser.error("--repo needs --good, --bad and --bench")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not case.repo:
            generate(case, folder)
        print("| start | bisect-perf | blames | asv find | blames | ratio | to the first suspect |")
        print("|---|--:|---|--:|---|--:|--:|")
        for start in ("cold",) if case.cold_only else ("cold", "warm"):
            seconds, suspected, report = ours(case, folder)
            if start == "cold":
                configure_asv(case, folder / "asv", {**report["environments"][0], "package": report["package"]})
            python = Toolchain(Cache(folder / "cache")).pythons.executable(report["environments"][0]["python"])
            peer_seconds, peer_blames = asv_find(case, folder / "asv", python)
            blames = " ".join((culprit["commit"] or "a range")[:8] for culprit in report["culprits"]) or "nothing"
            cells = (start, f"{seconds:.0f} s", blames, f"{peer_seconds:.0f} s", peer_blames)
            ratios = (f"{each / peer_seconds:.2f}" if each else "–" for each in (seconds, suspected))
            print(f"| {' | '.join((*cells, *ratios))} |", flush=True)


if __name__ == "__main__":
    main()
