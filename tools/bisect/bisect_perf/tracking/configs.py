"""The asv config of a history, by which stock asv reads, runs and publishes its results."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from asv import util

from bisect_perf.system.cache import write_atomically
from bisect_perf.system.text import redact
from bisect_perf.tracking.asv_repo import PREFIX
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.results import ENVIRONMENT


def configs(root: Path) -> dict[Path, dict[str, Any]]:
    found = {}
    for path in sorted(root.glob("asv*.conf.json")):
        with suppress(util.UserError, ValueError):  # It is somebody else's to mend, if asv cannot read it.
            found[path] = util.load_json(str(path), js_comments=True)
    return found


def config_of(root: Path, table: LockTable) -> Path | None:
    for path, config in configs(root).items():
        names_releases = not table.branch and config.get("repo") == PREFIX + table.package
        if names_releases or Path(config.get("results_dir", "")) == Path("results", table.name):
            return path
    return None


def configured_suite(root: Path, package: str) -> Path | None:
    """The folder of benchmarks that one of our configs gives for a package."""
    for config in configs(root).values():
        if (config.get("project"), config.get("environment_type")) == (package, ENVIRONMENT):
            folder = root / str(config.get("benchmark_dir", "benchmarks"))
            if (folder / "__init__.py").is_file():
                return folder
    return None


def from_root(location: Path | str, root: Path) -> str:
    """A path or URL as a stored file may hold it: relative to the root, and without credentials."""
    path = Path(location).expanduser()
    return os.path.relpath(path, root) if path.exists() else redact(str(location))


def write_config(root: Path, table: LockTable, location: str | None, suite: Path | None) -> Path:
    """Write a config for a history that has none. `location` is the repository of a branch."""
    config = {
        "version": 1,
        "project": table.package,
        "repo": from_root(str(location), root) if table.branch else PREFIX + table.package,
        **({"branches": [table.branch]} if table.branch else {}),
        "plugins": [".bisect_perf.asv_plugin"],
        "environment_type": ENVIRONMENT,
        "launch_method": "spawn",
        "benchmark_dir": os.path.relpath(suite, root) if suite else "benchmarks",
        "results_dir": f"results/{table.name}",
        "env_dir": f".asv/env/{table.name}",
        "html_dir": f".asv/html/{table.name}",
    }
    names = ("asv.conf.json", f"asv.{table.name}.conf.json")
    if not (path := next((root / name for name in names if not os.path.lexists(root / name)), None)):
        return root / names[-1]
    write_atomically(path, json.dumps(config, indent=4) + "\n")
    return path
