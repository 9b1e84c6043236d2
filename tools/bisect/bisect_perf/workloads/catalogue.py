"""The built-in benchmarks, and which of them a tier or a pattern selects."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from bisect_perf.errors import InputError
from bisect_perf.model import digest
from bisect_perf.options import Tier
from bisect_perf.profiles import SHIPPED, profile
from bisect_perf.system.cache import Cache

Details = dict[str, Any]
"""A benchmark as asv's `benchmarks.json` describes it."""
FOLDER = SHIPPED / "benchmarks"


@cache
def suites_digest() -> str:
    return digest([path.read_text("utf-8") for path in sorted(FOLDER.glob("*.py"))])


def full_names(details: Details) -> list[str]:
    """Built-in benchmarks have one parameter: the size."""
    return [f"{details['name']}({size})" for size in details["params"][0]]


def describe(store: Cache) -> list[Details]:
    """Discovery imports nothing but the standard library, so the tool's own Python serves."""
    if known := store.recall("catalogues", suites_digest()):
        return list(known)
    code = "import sys; from asv_runner.discovery import list_benchmarks; list_benchmarks(sys.argv[1], sys.stdout)"
    found: list[Details] = json.loads(subprocess.check_output([sys.executable, "-P", "-B", "-c", code, FOLDER]))
    store.remember("catalogues", suites_digest(), found)
    return found


def matching(names: Iterable[str], pattern: str | None) -> list[str]:
    names = list(names)
    found = [name for name in names if not pattern or re.search(pattern, name)]
    if not found:
        known = "\n".join(f"  {name}" for name in names[:8]) + ("\n  …" if len(names) > 8 else "")
        hint = f"It is a regular expression, so write a parenthesis as \\(. The names are:\n{known}"
        raise InputError(f"--bench {pattern} matches none of the {len(names)} benchmarks.", hint)
    return found


def of_package(catalogue: Iterable[Details], package: str) -> list[Details]:
    return [details for details in catalogue if details["name"].startswith(profile(package).suite_prefix)]


def in_tier(catalogue: Iterable[Details], package: str, tier: Tier) -> list[str]:
    own = of_package(catalogue, package)
    names = [name for details in own for name in full_names(details)]
    if tier == "core":
        return [name for name in names if name in profile(package).core]
    if tier == "quick":
        return [f"{details['name']}({size})" for details in own for size in details["quick"]]
    return names


def stages_before(names: Sequence[str]) -> dict[str, list[str]]:
    """For each measure, the others among `names` that taking it involves: a run is compiled, and that lowered."""
    earlier = {"_compile(": ["_lower("], "_run(": ["_lower(", "_compile("]}
    return {
        name: [other for other in (name.replace(stage, each) for each in stages) if other in names]
        for name in names
        for stage, stages in earlier.items()
        if stage in name
    }


def into_processes(names: Iterable[str], catalogue: Iterable[Details]) -> list[list[str]]:
    """A module's measures share a process, in the suite's order, unless they need one of their own."""
    by_name = {details["name"]: details for details in catalogue}
    groups: dict[str, list[tuple[str, str, int, str]]] = {}
    for name in names:
        method, _, size = name.partition("(")
        details = by_name[method]
        group = name if details.get("isolated") else method.partition(".")[0]
        groups.setdefault(group, []).append((method.rpartition(".")[0], size, details.get("order", 0), name))
    return [[entry[-1] for entry in sorted(group)] for group in groups.values()]
