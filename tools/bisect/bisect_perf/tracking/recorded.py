"""All that is stored of one history, read together."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bisect_perf.tracking.findings import Finding, FindingStore, recovered
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.records import Record, read_records
from bisect_perf.tracking.results import recorded_benchmarks, recorded_machines, results_folder
from bisect_perf.tracking.series import Link, Series, read_series


@dataclass(frozen=True)
class Recorded:
    table: LockTable
    records: list[Record]
    series: list[Series]
    findings: list[Finding]
    machines: dict[str, str]
    """Each machine's processor and cores, by its name."""

    @property
    def newest(self) -> str:
        return self.table.versions[-1]

    def hardware(self, series: Series, machine: str | None = None) -> str:
        """By default, that of the machine whose medians give the values their size."""
        machine = machine or series.machine
        device = "" if series.device == "cpu" else f", with a {series.device.upper()}"
        return self.machines.get(machine, machine) + device

    def factor(self, finding: Finding) -> float:
        """The size of its largest step in the history, or else that which its search measured."""
        return max((link.factor for _, link in finding.marked(self.series)), default=finding.factor)

    def lasts(self, series: Series, link: Link) -> bool:
        """Whether a slowdown was never repaired, and the newest revision was measured to be slower than before it."""
        today = series.between(link.before, self.newest)
        is_slower = link.after == self.newest or bool(today and today.interval[0] > 1)
        return is_slower and not any(recovered(series, link))

    def standing(self, finding: Finding) -> str:
        if finding.repair:
            return f"repaired in {self.table.label(finding.repair.release)}"
        if finding.status != "open":
            return f"accepted: {finding.accepted}" if finding.status == "accepted" else finding.status
        steps = finding.marked(self.series)
        if not (lasting := [step for step in steps if self.lasts(*step)]):
            return "not shown on the newest"
        return "open" if lasting == steps else f"open in {len(lasting)} of {len(steps)} benchmarks"

    def links(self) -> Iterator[tuple[Series, Link]]:
        return ((series, link) for series in self.series for link in series.links)

    def causes(self, series: Series, link: Link) -> list[Finding]:
        return [finding for finding in self.findings if link.confirmed and finding.explains(series, link)]


def read_recorded(root: Path, history: str, folder: Path | None = None) -> Recorded:
    """`folder` holds the results, if they are not in their usual place."""
    table, folder = LockTable(root, history), folder or results_folder(root, history)
    records = list(read_records(folder, table)) if recorded_benchmarks(folder) else []
    findings = FindingStore(root, history).read()
    return Recorded(table, records, read_series(folder, table, records), findings, recorded_machines(folder))


def histories(root: Path) -> list[str]:
    return sorted(path.parent.name for path in root.glob("results/*/benchmarks.json"))
