"""All that is stored of one history, read together."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bisect_perf.tracking.findings import Finding, FindingStore
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.records import Record, read_records
from bisect_perf.tracking.results import recorded_benchmarks, results_folder
from bisect_perf.tracking.series import Link, Series, read_series


@dataclass(frozen=True)
class Recorded:
    table: LockTable
    records: list[Record]
    series: list[Series]
    findings: list[Finding]

    def links(self) -> Iterator[tuple[Series, Link]]:
        return ((series, link) for series in self.series for link in series.links)

    def causes(self, series: Series, link: Link) -> list[Finding]:
        return [finding for finding in self.findings if link.confirmed and finding.explains(series, link)]


def read_recorded(root: Path, history: str, folder: Path | None = None) -> Recorded:
    """`folder` holds the results, if they are not in their usual place."""
    table, folder = LockTable(root, history), folder or results_folder(root, history)
    records = list(read_records(folder, table)) if recorded_benchmarks(folder) else []
    return Recorded(table, records, read_series(folder, table, records), FindingStore(root, history).read())


def histories(root: Path) -> list[str]:
    return sorted(path.parent.name for path in root.glob("results/*/benchmarks.json"))
