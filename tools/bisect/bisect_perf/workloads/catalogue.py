"""Benchmarks as asv describes them, the built-in ones, and which of those a tier selects."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from bisect_perf.model import Tier, digest
from bisect_perf.model.samples import Sample, has_value
from bisect_perf.probe.suite import names_of
from bisect_perf.profiles import SHIPPED, profile
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import redact

Details = dict[str, Any]
"""A benchmark as asv's `benchmarks.json` describes it."""
FOLDER = SHIPPED / "benchmarks"
_PASSES = {"forward": "forward pass", "grad_x": "gradient wrt x", "grad_params": "gradient wrt parameters"}
_STAGES = {
    "run": "{}",
    "lower": "tracing and lowering the {}",
    "compile": "compiling the {}",
    "first_call": "first call of the {}",
    "exponent": "growth of the {} with size",
}
_MEASURES = {"init": "initialisation", "grad_ratio": "gradient wrt x over that wrt parameters"}


@cache
def suites_digest() -> str:
    return digest([path.read_text("utf-8") for path in sorted(FOLDER.glob("*.py"))])


def full_names(details: Details) -> list[str]:
    return names_of(details["name"], details["params"])


def uses_harness(details: Details) -> bool:
    return {"order", "isolated", "quick"} <= details.keys()


def title(details: Details, name: str) -> str:
    """What a person would call a benchmark, by its full name.

    A suite of the harness gives its title on a line of its own at the top of its docstring, which its version ignores.
    """
    sizes = [value.strip("'\"") for value in re.findall(r"'[^']*'|[^,() ]+", name.partition("(")[2])]
    named = [
        value if not value[:1].isdigit() else f"{key}={value}"
        for key, value in zip(details["param_names"], sizes, strict=False)
    ]
    if not uses_harness(details):
        return ", ".join([details["pretty_name"], *named]) if details.get("pretty_name") else name
    *_, suite, method = details["name"].split(".")
    heading, _, rest = details.get("pretty_source", "").partition("\n\n")
    measure = method.removeprefix("track_")
    if found := re.fullmatch(rf"({'|'.join(_PASSES)})_({'|'.join(_STAGES)})", measure):
        measure = _STAGES[found[2]].format(_PASSES[found[1]])
    subject = heading.removesuffix(".") if rest and "\n" not in heading else suite
    return f"{', '.join([subject, *named])}: {_MEASURES.get(measure, measure.replace('_', ' '))}"


def _as_identifier(text: str) -> str:
    """asv puts a name into addresses and pages as it is. A digest keeps apart the texts that would become alike."""
    text = redact(text)
    word = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
    return word if text in (word, word.replace("_", " ")) else f"{word[:40]}_{digest(text)[:6]}"


def of_reproducer(
    sample: Sample, stem: str, title: str, measure: str, version: str, is_whole_run: bool = False
) -> Details:
    """One measure of a reproducer, as a benchmark that asv can publish. `stem` tells reproducers apart."""
    return {
        "name": f"{_as_identifier(stem)}.track_{_as_identifier(measure)}",
        "type": "track",
        "unit": sample.unit if has_value(sample) else "seconds",
        "params": [],
        "param_names": [],
        "version": version,
        "code": "",
        "reproducer": {
            "benchmark": sample.benchmark,
            "title": f"{redact(title)}: {redact(measure)}",
            "higher_is_better": has_value(sample) and sample.higher_is_better,
            "witness": is_whole_run,
        },
    }


def measured_names(details: Details) -> dict[str, str]:
    """Maps the names that a benchmark's samples have to those that asv gives them."""
    if reproducer := details.get("reproducer"):
        return {reproducer["benchmark"]: details["name"]}
    return {name: name for name in full_names(details)}


def is_whole_run(details: Details) -> bool:
    """Is it the whole run's time, which is recorded beside the times that a script prints?"""
    return bool(details.get("reproducer", {}).get("witness"))


def describe(store: Cache) -> list[Details]:
    """List the built-in benchmarks. That imports only the standard library, so the tool's own Python can do it."""
    if known := store.recall("catalogues", suites_digest()):
        return list(known)
    code = "import sys; from asv_runner.discovery import list_benchmarks; list_benchmarks(sys.argv[1], sys.stdout)"
    found: list[Details] = json.loads(subprocess.check_output([sys.executable, "-P", "-B", "-c", code, FOLDER]))
    store.remember("catalogues", suites_digest(), found)
    return found


def holds_builtin(suite: Path, package: str) -> bool:
    """Whether a folder of benchmarks has the package's built-in ones, as a clone of this project does."""
    return any((suite / f"{name.partition('.')[0]}.py").is_file() for name in profile(package).core)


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
