"""Reading the recorded history."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.results import Results, iter_results_paths

from bisect_perf.errors import InputError
from bisect_perf.model import PinChange
from bisect_perf.tracking.spans import LockTable, lock_moves, release_hash


@dataclass(frozen=True)
class Record:
    """One benchmark's samples for one release on one machine."""

    package: str
    version: str
    day: str | None
    machine: str
    benchmark: str
    size: str
    """As asv writes a parameter: its `repr`."""
    unit: str
    value: float
    """The median."""
    minimum: float | None
    """None, like `maximum`, where asv was run without `--record-samples`."""
    maximum: float | None
    samples: int
    python: str
    built_from: str
    lock_moved: tuple[PinChange, ...]
    """Since the series' previous record."""
    quick: bool

    @property
    def name(self) -> str:
        return f"{self.benchmark}({self.size})" if self.size else self.benchmark


def _load(folder: Path, package: str) -> tuple[dict[str, Any], list[Any]]:
    listing = Benchmarks.get_benchmark_file_path(folder)
    if not Path(listing).exists():
        raise InputError(f"{folder} holds no results.", f"Run `bisect-perf sweep {package}`.")
    try:
        benchmarks = util.load_json(listing, Benchmarks.api_version)
        files = sorted(iter_results_paths(str(folder)))
        return benchmarks, [Results.load(f"{parent}/{name}", machine) for parent, name, machine in files]
    except util.UserError as error:
        raise InputError(str(error), "Restore that file from git, or remove it.") from None


def read_records(folder: Path, table: LockTable) -> Iterator[Record]:
    """Oldest release first. Skips, failures, and results of an earlier form of a benchmark are left out."""
    benchmarks, recorded = _load(folder, table.package)
    previous: dict[tuple[str, str, str], str] = {}
    for version in table.versions:
        point, entry = table.point(version), table.entry(version)
        for results in (each for each in recorded if each.commit_hash == release_hash(table.package, version)):
            machine = results.params["machine"]
            for name in sorted(results.get_result_keys(benchmarks)):
                details = benchmarks[name]
                columns = (results.get_result_value, results.get_result_samples, results.get_result_stats)
                sizes = map(", ".join, product(*details["params"]))
                for size, value, taken, stats in zip(
                    sizes, *(get(name, details["params"]) for get in columns), strict=True
                ):
                    if value is None or math.isnan(value):
                        continue
                    before = previous.get((machine, name, size), version)
                    previous[machine, name, size] = version
                    yield Record(
                        package=table.package,
                        version=version,
                        day=entry.day,
                        machine=machine,
                        benchmark=name,
                        size=size,
                        unit=details["unit"],
                        value=value,
                        minimum=min(taken) if taken else None,
                        maximum=max(taken) if taken else None,
                        samples=(stats or {}).get("repeat", 1),
                        python=point.python,
                        built_from=entry.built_from,
                        lock_moved=tuple(lock_moves(table.point(before), point)),
                        quick=size in details.get("quick", [size]),
                    )
