"""Writing samples to `results/<package>/`, in asv's own format."""

import math
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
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
from bisect_perf.model import Sample
from bisect_perf.tracking.lock_table import release_hash
from bisect_perf.workloads.catalogue import Details, full_names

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


def results_folder(root: Path, package: str) -> Path:
    return root / "results" / package


def asv_date(day: str | None) -> int:
    """asv cannot do without a date, so a release that the index does not date gets today's."""
    return int(datetime.fromisoformat(f"{day or date.today()}T00:00:00Z").timestamp()) * 1000


def _hardware_notes(recorded: dict[str, Any], current: dict[str, Any]) -> tuple[str, ...]:
    old, new = (f"{machine.get('num_cpu')} × {machine.get('cpu')}" for machine in (recorded, current))
    advice = "Their samples cannot be compared, so give each its own --machine."
    return (f"{current['machine']} was recorded as {old}, and this is {new}. {advice}",) if old != new else ()


class ResultsWriter:
    """Reads and adds to one machine's results for one package. asv's writes are not atomic, so ours are."""

    def __init__(self, root: Path, package: str, machine: str | None, catalogue: Sequence[Details]) -> None:
        if machine and not re.fullmatch(r"\w[\w.-]*", machine):
            raise InputError(f"--machine {machine} cannot name a folder.", "Use letters, digits, dots and dashes.")
        self._folder, self._package = results_folder(root, package), package
        current = this_asv_machine(machine)
        self._machine = self._as_recorded(current)
        self.notes = _hardware_notes(self._machine, current)
        self._catalogue = {details["name"]: details for details in catalogue}

    def _as_recorded(self, machine: dict[str, Any]) -> dict[str, Any]:
        """The details first recorded under this name. Any change, even of the kernel, would split every graph."""
        path = self._folder / machine["machine"] / "machine.json"
        if not path.exists():
            return machine
        with reading_results():
            recorded: dict[str, Any] = util.load_json(str(path), Machine.api_version)
        return recorded

    @contextmanager
    def _staging(self) -> Iterator[str]:
        self._folder.mkdir(parents=True, exist_ok=True)
        # The folder lies beside the results, because among them asv would read what a killed sweep left behind.
        with tempfile.TemporaryDirectory(dir=self._folder.parent, prefix=".staging-") as staging:
            yield staging
            for path in Path(staging).rglob("*.json"):
                (self._folder / path.relative_to(staging)).parent.mkdir(exist_ok=True)
                os.replace(path, self._folder / path.relative_to(staging))

    def _load(self, version: str, day: str | None = None) -> Any:
        params, hash = {**self._machine, "python": PYTHON}, release_hash(self._package, version)
        results = Results(params, {}, hash, asv_date(day), PYTHON, ENVIRONMENT, {})
        with reading_results():
            results.load_data(str(self._folder))
        return results

    def counts(self, version: str) -> dict[str, int]:
        """How many samples a release has of each benchmark, as the suites are now."""
        results = self._load(version)
        counts: dict[str, int] = {}
        for key in results.get_result_keys(self._catalogue):
            details = self._catalogue[key]
            samples = results.get_result_samples(key, details["params"])
            counts |= {name: len(values or ()) for name, values in zip(full_names(details), samples, strict=True)}
        return counts

    def add(self, version: str, day: str | None, samples: Iterable[Sample]) -> None:
        results = self._load(version, day)
        for sample in samples:
            details = self._catalogue[sample.benchmark.partition("(")[0]]
            names = full_names(details)
            index = names.index(sample.benchmark)
            outcome: list[Any] = [math.nan] * len(names)
            values: list[Any] = [None] * len(names)
            numbers: list[Any] = [None] * len(names)
            if not sample.error and not sample.lower_bound:
                outcome[index], values[index], numbers[index] = True, [float(f"{sample.value:.5g}")], 1
            elif self.counts(version).get(sample.benchmark):
                continue  # One failure does not wipe out the samples before it.
            elif not sample.skipped:
                outcome[index] = None
            result = BenchmarkResult(outcome, values, numbers, 0, "", None)
            results.add_result(details, result, record_samples=True, append_samples=True, selected_idx=[index])
        with self._staging() as staging:
            results.save(staging)
            machine_file = os.path.join(staging, self._machine["machine"], "machine.json")
            util.write_json(machine_file, self._machine, Machine.api_version)
            util.write_json(Benchmarks.get_benchmark_file_path(staging), self._catalogue, Benchmarks.api_version)
