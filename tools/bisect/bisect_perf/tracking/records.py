"""Reading the values that asv's results hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from asv.results import Results, iter_results_paths

from bisect_perf.errors import InputError
from bisect_perf.model import PinChange
from bisect_perf.tracking.lock_table import LockTable, lock_moves
from bisect_perf.tracking.results import reading_results, recorded_benchmarks


@dataclass(frozen=True)
class Record:
    """One benchmark's samples for one release on one machine."""

    package: str
    version: str
    day: str | None
    machine: str
    benchmark: str
    size: str
    """The benchmark's parameter as asv writes it, which is its `repr`."""
    unit: str
    value: float
    """The median of the samples."""
    minimum: float | None
    """It is None, as is `maximum`, where asv was run without `--record-samples`."""
    maximum: float | None
    samples: int
    python: str
    built_from: str
    lock_moved: tuple[PinChange, ...]
    """The pins that changed since the previous record of this benchmark, size and machine."""

    @property
    def name(self) -> str:
        return f"{self.benchmark}({self.size})" if self.size else self.benchmark


def _load(folder: Path) -> tuple[dict[str, Any], list[Any]]:
    if not (benchmarks := recorded_benchmarks(folder)):
        raise InputError(f"{folder} holds no results.", "Record some with `bisect-perf sweep`.")
    with reading_results():
        files = sorted(iter_results_paths(str(folder)))
        return benchmarks, [Results.load(f"{parent}/{name}", machine) for parent, name, machine in files]


def read_records(folder: Path, table: LockTable) -> Iterator[Record]:
    """The records, oldest release first. Skips, failures and results of an unlisted version are left out."""
    benchmarks, recorded = _load(folder)
    previous: dict[tuple[str, str, str], str] = {}
    for version in table.versions:
        point, entry = table.point(version), table.entry(version)
        for results in (each for each in recorded if each.commit_hash == table.hash(version)):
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
                    )
