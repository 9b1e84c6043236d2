"""asv's plugin. A config loads it with `"plugins": [".bisect_perf.asv_plugin"]`.

asv's commands enter here as the command line's do in `cli`, so this package may import every layer but that one.
"""

import os
import re
from pathlib import Path
from typing import Any, cast, get_args

from asv.benchmarks import Benchmarks
from asv.commands import run
from asv.console import log
from asv.util import UserError
from packaging.utils import canonicalize_name

from bisect_perf.asv_plugin.environment import Locked
from bisect_perf.asv_plugin.sharing import run_benchmarks
from bisect_perf.model import Tier
from bisect_perf.tracking.asv_repo import Releases
from bisect_perf.tracking.edits import make_room, writing
from bisect_perf.tracking.results import recorded_benchmarks, this_asv_machine
from bisect_perf.tracking.site.publishers import Offline, ReleasePages, ReleaseSteps, patch_publish
from bisect_perf.workloads import catalogue

# asv finds the classes among the subclasses of its own.
__all__ = ["Locked", "Offline", "ReleasePages", "ReleaseSteps", "Releases", "setup"]

_discover_all, _save_all = Benchmarks.discover, Benchmarks.save


def _save(benchmarks: Any) -> None:
    """`asv run` lists only what it has discovered, which would hide whatever was swept, edited or deleted."""
    folder = Path(benchmarks._conf.results_dir).absolute()
    with writing(Path.cwd(), folder.name, log.warning):
        make_room(folder, benchmarks._all_benchmarks.values())
        benchmarks._all_benchmarks = recorded_benchmarks(folder) | benchmarks._all_benchmarks
        _save_all(benchmarks)


def _discover(conf: Any, repo: Any, environments: Any, commit_hash: Any, regex: Any = None, check: bool = False) -> Any:
    """The config's package's benchmarks, with those of the tier selected.

    asv has no hook for this, and a benchmark that skips itself would still cost a process in every round.
    """
    found = list(_discover_all(conf, repo, environments, commit_hash, check=check).values())
    package = canonicalize_name(conf.project)
    if not catalogue.holds_builtin(Path(conf.benchmark_dir), package):
        return Benchmarks(conf, found, regex)
    own = [details for details in catalogue.of_package(found, package) if "quick" in details]
    tier = os.environ.get("BISECT_PERF_TIER") or ("quick" if regex else "core")
    if tier not in get_args(Tier):
        raise UserError(f"BISECT_PERF_TIER is {tier}. It must be one of {', '.join(get_args(Tier))}.")
    patterns = [regex] if isinstance(regex, str) else regex or [""]
    names = [n for n in catalogue.in_tier(own, package, cast(Tier, tier)) if any(re.search(p, n) for p in patterns)]
    return Benchmarks(conf, own, [f"^{re.escape(name)}$" for name in names] or "^$")


def setup() -> None:
    Benchmarks.discover, Benchmarks.save = staticmethod(_discover), _save
    run.run_benchmarks = run_benchmarks  # `asv continuous` goes through `asv run`.
    patch_publish()
    this_asv_machine(register=True)  # Otherwise the first run would stop to ask about the machine.
