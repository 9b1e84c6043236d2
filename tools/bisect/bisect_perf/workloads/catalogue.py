"""The built-in benchmarks, and which of them a tier selects."""

import json
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from bisect_perf.model import Tier, digest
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
    """List the built-in benchmarks. That imports only the standard library, so the tool's own Python can do it."""
    if known := store.recall("catalogues", suites_digest()):
        return list(known)
    code = "import sys; from asv_runner.discovery import list_benchmarks; list_benchmarks(sys.argv[1], sys.stdout)"
    found: list[Details] = json.loads(subprocess.check_output([sys.executable, "-P", "-B", "-c", code, FOLDER]))
    store.remember("catalogues", suites_digest(), found)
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
