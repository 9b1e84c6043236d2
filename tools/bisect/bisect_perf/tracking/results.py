"""Writing samples to `results/<history>/`, in asv's own format."""

import math
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.machine import Machine, MachineCollection
from asv.results import Results
from asv.runner import BenchmarkResult

from bisect_perf.errors import InputError
from bisect_perf.model.samples import Measured, Sample, Skipped
from bisect_perf.system.text import redact_json, some
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.workloads.catalogue import Details, full_names, measured_names

ENVIRONMENT = "bisect-perf"
PYTHON = "locked"
"""Results give this as their Python version, since a real one would split a graph wherever a span changes it."""


def this_asv_machine(name: str | None = None, register: bool = False) -> dict[str, Any]:
    """The details that asv has stored for this machine, or else those that it would suggest."""
    try:
        details: dict[str, Any] = MachineCollection.load(name or Machine.get_unique_machine_name())
    except util.UserError:
        details = {**Machine.get_defaults(), **({"machine": name} if name else {})}
        if register:
            MachineCollection.save(details["machine"], details)
    return details


@contextmanager
def reading_results() -> Iterator[None]:
    """Report a file that asv cannot read as an error that the user can act on."""
    try:
        yield
    except util.UserError as error:
        raise InputError(str(error), "Restore that file from git, or remove it.") from None


def results_folder(root: Path, history: str) -> Path:
    return root / "results" / history


def recorded_benchmarks(folder: Path) -> dict[str, Details]:
    """What a folder of results lists in its `benchmarks.json`, by name."""
    path = Benchmarks.get_benchmark_file_path(folder)
    with reading_results():
        return dict(util.load_json(path, Benchmarks.api_version)) if os.path.exists(path) else {}


def recorded_machines(folder: Path) -> dict[str, str]:
    """By each machine's name, its processor and cores, if they are known."""
    with reading_results():
        machines = [util.load_json(str(path), Machine.api_version) for path in sorted(folder.glob("*/machine.json"))]
    known = (each for each in machines if each.get("cpu"))
    return {
        each["machine"]: f"{re.sub(r'[(](R|TM)[)]', '', each['cpu'])}, {each.get('num_cpu')} cores" for each in known
    }


def asv_date(day: str | None) -> int:
    """asv cannot do without a date, so a release that the index does not date gets today's."""
    return int(datetime.fromisoformat(f"{day or date.today()}T00:00:00Z").timestamp()) * 1000


def _hardware_notes(recorded: dict[str, Any], current: dict[str, Any]) -> tuple[str, ...]:
    old, new = (f"{machine.get('num_cpu')} × {machine.get('cpu')}" for machine in (recorded, current))
    advice = "Ratios of pairs hold across machines, but samples do not, so give each its own --machine."
    return (f"{current['machine']} was recorded as {old}, and this is {new}. {advice}",) if old != new else ()


class ResultsWriter:
    """Reads and adds to one machine's results for one history. asv's writes are not atomic, so ours are."""

    def __init__(self, root: Path, table: LockTable, machine: str | None, device: str = "cpu") -> None:
        if machine and not re.fullmatch(r"\w[\w.-]*", machine):
            raise InputError(f"--machine {machine} cannot name a folder.", "Use letters, digits, dots and dashes.")
        self.folder, self.table = results_folder(root, table.name), table
        current = this_asv_machine(machine)
        if device != "cpu" and device not in current["machine"]:  # To asv, another device is another machine.
            current = {**current, "machine": f"{current['machine']}-{device}"}
        self._machine = self._as_recorded(current)
        self.machine: str = current["machine"]
        self.notes = _hardware_notes(self._machine, current)
        self._catalogue = recorded_benchmarks(self.folder)
        self._names: dict[str, tuple[str, Details]] = {}
        self._measured: dict[tuple[str, str], str] = {}

    def learn(self, catalogue: Iterable[Details]) -> None:
        """Take these as the benchmarks that samples will be of. `make_room` must have moved any other version away."""
        self._catalogue = recorded_benchmarks(self.folder)
        for details in catalogue:
            self._catalogue[details["name"]] = stored = redact_json(details)
            self._names |= {
                measured: (name, stored)
                for measured, name in zip(measured_names(details), full_names(stored), strict=True)
            }
        self._measured = {self.recorded_name(measured): measured for measured in self._names}
        counts = Counter(name for name, _ in self._names.values())
        if alike := [name for name, count in counts.items() if count > 1]:
            problem = f"Several benchmarks would be recorded as {some(alike, 3)}, since credentials are left out."
            raise InputError(problem, "Give them parameters or ids that differ in something else.")

    def details(self, measured: str) -> Details:
        return self._names[measured][1]

    def recorded_name(self, measured: str) -> tuple[str, str]:
        """The full name and the version under which a sample's benchmark is recorded."""
        name, details = self._names[measured]
        return name, details["version"]

    def _as_recorded(self, machine: dict[str, Any]) -> dict[str, Any]:
        """The details first recorded under this name. Any change, even of the kernel, would split every graph."""
        path = self.folder / machine["machine"] / "machine.json"
        if not path.exists():
            return machine
        with reading_results():
            recorded: dict[str, Any] = util.load_json(str(path), Machine.api_version)
        return recorded

    @contextmanager
    def _staging(self) -> Iterator[str]:
        self.folder.mkdir(parents=True, exist_ok=True)
        # The folder lies beside the results, because among them asv would read what a killed sweep left behind.
        with tempfile.TemporaryDirectory(dir=self.folder.parent, prefix=".staging-") as staging:
            yield staging
            for path in Path(staging).rglob("*.json"):
                (self.folder / path.relative_to(staging)).parent.mkdir(exist_ok=True)
                os.replace(path, self.folder / path.relative_to(staging))

    def _load(self, key: str) -> Any:
        params, day = {**self._machine, "python": PYTHON}, asv_date(self.table.entry(key).day)
        results = Results(params, {}, self.table.hash(key), day, PYTHON, ENVIRONMENT, {})
        with reading_results():
            results.load_data(str(self.folder))
        return results

    def counts(self, key: str) -> dict[str, int]:
        """How many samples a revision has of each benchmark, among those that are being measured."""
        results = self._load(key)
        counts: dict[str, int] = {}
        for name in results.get_result_keys(self._catalogue):
            details = self._catalogue[name]
            samples = results.get_result_samples(name, details["params"])
            for full_name, values in zip(full_names(details), samples, strict=True):
                if measured := self._measured.get((full_name, details.get("version", ""))):
                    counts[measured] = len(values or ())
        return counts

    def add(self, key: str, samples: Iterable[Sample]) -> None:
        results = self._load(key)
        for sample in samples:
            name, details = self._names[sample.benchmark]
            names = full_names(details)
            index = names.index(name)
            outcome: list[Any] = [math.nan] * len(names)
            values: list[Any] = [None] * len(names)
            numbers: list[Any] = [None] * len(names)
            if isinstance(sample, Measured):
                outcome[index], values[index], numbers[index] = True, [float(f"{sample.value:.5g}")], 1
            elif self.counts(key).get(sample.benchmark):
                continue  # One failure does not wipe out the samples before it.
            elif not isinstance(sample, Skipped):
                outcome[index] = None
            result = BenchmarkResult(outcome, values, numbers, 0, "", None)
            results.add_result(details, result, record_samples=True, append_samples=True, selected_idx=[index])
        with self._staging() as staging:
            results.save(staging)
            machine_file = os.path.join(staging, self._machine["machine"], "machine.json")
            util.write_json(machine_file, self._machine, Machine.api_version)
            util.write_json(Benchmarks.get_benchmark_file_path(staging), self._catalogue, Benchmarks.api_version)
