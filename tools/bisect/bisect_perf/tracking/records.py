"""Reading the recorded history, and finding the steps in it that stand clear of noise."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.results import Results, iter_results_paths

from bisect_perf.errors import InputError
from bisect_perf.model import PinChange
from bisect_perf.tracking.lock_table import LockTable, lock_moves, release_hash
from bisect_perf.tracking.results import reading_results

NOISE = {"seconds": 2.5, "ratio": 5.0, "bytes": 1.25}
"""For each unit, a factor that a busy host alone does not move a value by. Other units have no steps."""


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
    quick: bool
    """Whether the quick tier includes this size."""

    @property
    def name(self) -> str:
        return f"{self.benchmark}({self.size})" if self.size else self.benchmark


def _load(folder: Path, package: str) -> tuple[dict[str, Any], list[Any]]:
    listing = Benchmarks.get_benchmark_file_path(folder)
    if not Path(listing).exists():
        raise InputError(f"{folder} holds no results.", f"Run `bisect-perf sweep {package}`.")
    with reading_results():
        benchmarks = util.load_json(listing, Benchmarks.api_version)
        files = sorted(iter_results_paths(str(folder)))
        return benchmarks, [Results.load(f"{parent}/{name}", machine) for parent, name, machine in files]


def read_records(folder: Path, table: LockTable) -> Iterator[Record]:
    """The records, oldest release first. Skips, failures and results of a benchmark's earlier form are left out."""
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


@dataclass(frozen=True)
class RecordedStep:
    """Two neighbouring records of one series. Even a clear step is only a lead, until a search confirms it."""

    before: Record
    after: Record

    @property
    def ratio(self) -> float:
        return self.after.value / self.before.value

    @property
    def slower(self) -> bool:
        return self.ratio > 1

    @property
    def factor(self) -> float:
        return max(self.ratio, 1 / self.ratio)

    @property
    def clear(self) -> bool:
        """Noise only adds, so the lowest sample must have moved as well as the median."""
        low, high = sorted((self.before, self.after), key=lambda record: record.value)
        if low.unit not in NOISE or low.value <= 0:
            return False
        noise = NOISE[low.unit]
        return high.value > noise * low.value and (high.minimum or high.value) > noise * (low.minimum or low.value)


def by_series(records: Iterable[Record]) -> dict[tuple[str, str], list[Record]]:
    """Group the records into series, one for each machine and benchmark with its size."""
    series = defaultdict(list)
    for record in records:
        series[record.machine, record.name].append(record)
    return dict(series)


def clear_steps(series: Iterable[Record]) -> list[RecordedStep]:
    return [step for pair in pairwise(series) if (step := RecordedStep(*pair)).clear]
