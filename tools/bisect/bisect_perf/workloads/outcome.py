"""From what a process reported to samples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from bisect_perf.environments.builder import INSTALL_REFUSED, Environment
from bisect_perf.measure.probing import Event, Probed
from bisect_perf.model import Sample
from bisect_perf.system.text import printable, tail
from bisect_perf.workloads import Workload
from bisect_perf.workloads.printed import MAX_OUTPUT, read_times

LISTING = "*"
"""Asked for as a benchmark, it gives all that a script or statement yields, or the names in a suite."""


def _dependencies_in(files: Sequence[str], folder: Path) -> tuple[str, ...]:
    """The distributions that a traceback passes through, outermost first."""
    inside = [Path(file).relative_to(folder).parts[0] for file in files if Path(file).is_relative_to(folder)]
    installed = distributions(path=[str(folder)]) if inside else ()
    owners = {file.parts[0]: canonicalize_name(each.name) for each in installed for file in each.files or ()}
    return tuple(dict.fromkeys(owners[top] for top in inside if top in owners))


@dataclass(frozen=True)
class Outcome:
    workload: Workload
    environment: Environment
    probed: Probed

    def listed(self) -> list[Sample]:
        if self.probed.of("failure") or not self.probed.finished.ok:
            return [self.missing(LISTING)]
        names = (name for event in self.probed.of("benchmark") for name in event["names"])
        return [Sample(self.environment.point, name, error="only listed", skipped=True) for name in names]

    def _program(self, name: str) -> str:
        return next((event["program"] for event in self.probed.of("program") if event["name"] == name), "")

    def traced(self, name: str) -> Sample:
        return Sample(self.environment.point, name, error="only traced", skipped=True, program=self._program(name))

    def of_suite(self, names: Sequence[str]) -> list[Sample]:
        """If the process died in one benchmark, those that it never reached are left out."""
        values = {event["name"]: event for event in self.probed.of("value")}
        reported = {event["name"] for event in (*self.probed.of("failure"), *self.probed.of("skip"))}
        lost = [name for name in names if name not in values and name not in reported]
        fatal = next((e["name"] for e in self.probed.of("start")[-1:] if e["name"] in lost), lost and lost[0])
        reached = (name for name in names if name not in lost or name == fatal)
        return [self._sample(name, values[name]) if name in values else self.missing(name) for name in reached]

    def of_reproducer(self, benchmarks: Sequence[str]) -> list[Sample]:
        workload, point, finished = self.workload, self.environment.point, self.probed.finished
        named = {workload.benchmark(event["name"]): event for event in self.probed.of("value")}
        found = {name: self._sample(name, event) for name, event in named.items()}
        if workload.kind == "script" and (found or finished.ending == "stopped"):
            for label, read in read_times(finished.output[-MAX_OUTPUT:]).items():
                name = workload.benchmark(printable(f"printed {label}"))
                found[name] = Sample(point, name, read.value, read.unit, read.higher_is_better, False, finished.seconds)
        if INSTALL_REFUSED in finished.output:
            note = "The reproducer tries to install packages, which was ignored. Add what it needs with --with."
            found = {name: replace(sample, note=note) for name, sample in found.items()}
        if LISTING in benchmarks:
            return list(found.values()) or [self.missing(LISTING)]
        return [found.get(name) or self.missing(name) for name in benchmarks]

    def _sample(self, name: str, event: Event) -> Sample:
        point, note = self.environment.point, ""
        if point.revision and not event["imported"] and self.workload.kind in ("script", "stmt"):
            note = f"The reproducer does not import {point.revision.package} itself."
        sample = Sample(point, name, event["value"], event["unit"], seconds=event["seconds"], note=note)
        return replace(sample, device=event.get("device", ""), program=self._program(name))

    def missing(self, name: str) -> Sample:
        """The sample of a benchmark that gave no value: why not, or after a timeout how long it ran."""
        probed, point, finished = self.probed, self.environment.point, self.probed.finished
        for event in probed.of("skip"):
            if event["name"] == name:
                return Sample(point, name, error=printable(f"skipped: {event['text']}"), skipped=True)
        for event in probed.of("failure"):
            if event["name"] in (name, None):
                # Paths inside the cache say nothing to the reader.
                text = re.sub(rf"{re.escape(str(self.environment.folder.parents[1]))}/[^/]+/[^/]+/", "", event["text"])
                suspects = _dependencies_in(event["files"], self.environment.dependencies)
                return Sample(point, name, error=tail(text, 16), suspects=suspects)
        if finished.ending == "timed out":
            running = probed.of("start")[-1:]
            is_script = self.workload.kind == "script"
            ours = running and (
                is_script or name in (LISTING, running[0]["name"], self.workload.benchmark(running[0]["name"]))
            )
            if ours and running[0]["unit"] == "seconds" and name != self.workload.benchmark("memory"):
                elapsed = probed.ended - running[0]["moment"]
                return Sample(point, name, elapsed, lower_bound=True, seconds=elapsed)
            return Sample(point, name, error=f"timed out after {finished.seconds:.0f} s")
        if finished.ending == "out of memory":
            return Sample(point, name, error="it used more memory than --max-memory allows")
        if probed.of("done") or finished.ending == "stopped":
            return Sample(point, name, error="the script did not print this time")
        how = (
            f"was killed by signal {-finished.status}"
            if finished.status < 0
            else f"exited with status {finished.status}"
        )
        return Sample(point, name, error=f"{tail(finished.output, 8)}\nthe process {how}".lstrip())
