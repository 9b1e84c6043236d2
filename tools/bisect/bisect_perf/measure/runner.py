"""Taking one point's samples of a workload."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from bisect_perf.environments.workshop import INSTALL_REFUSED, Environment, Workshop
from bisect_perf.errors import BuildError
from bisect_perf.measure import catalogue
from bisect_perf.measure.printed import MAX_OUTPUT, read_times, runs_forever
from bisect_perf.measure.probing import Event, Probed, probe
from bisect_perf.measure.workloads import Workload
from bisect_perf.model import Point, Sample
from bisect_perf.text import printable, tail

LISTING = "*"
"""Asked for as a benchmark, it gives all that a script or statement yields, or the names in a suite."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory: int | None = None


def _dependencies_in(files: Sequence[str], folder: Path) -> tuple[str, ...]:
    """The distributions that a traceback passes through, outermost first."""
    inside = [Path(file).relative_to(folder).parts[0] for file in files if Path(file).is_relative_to(folder)]
    installed = distributions(path=[str(folder)]) if inside else ()
    owners = {file.parts[0]: canonicalize_name(each.name) for each in installed for file in each.files or ()}
    return tuple(dict.fromkeys(owners[top] for top in inside if top in owners))


class Runner:
    """`home` is a folder of its own, where a suite's `setup_cache` lasts from one process to the next."""

    def __init__(self, workshop: Workshop, workload: Workload, home: Path) -> None:
        self._workshop, self._workload, self._home = workshop, workload, home

    @contextmanager
    def staged(self, environment: Environment) -> Iterator[tuple[dict[str, Any], Path]]:
        """The workload's part of a request to the probe, and the working folder."""
        workload = self._workload
        with self._workshop.cache.scratch() as folder:
            for name, path in workload.files.items():
                if workload.kind == "script" and name == workload.entry:
                    (folder / name).write_bytes(workload.source.encode() if workload.source else path.read_bytes())
                elif workload.kind == "suite":
                    shutil.copytree(path, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
                elif name.removesuffix(".py") not in environment.modules:
                    (folder / name).symlink_to(path)
            request = {"entry": workload.entry, "setup": workload.setup, "arguments": workload.arguments}
            if workload.kind in ("script", "stmt"):
                yield {**request, "action": workload.kind}, folder
            else:
                root = catalogue.FOLDER if workload.kind == "builtin" else folder / workload.entry
                (lasting := self._home / environment.folder.name).mkdir(exist_ok=True)
                yield {"action": "suite", "entry": str(root)}, lasting

    def run(self, point: Point, benchmarks: Sequence[str], limits: Limits) -> list[Sample]:
        """A sample for each benchmark, which holds an error where it has no value."""
        try:
            environment = self._workshop.environment(point)
        except BuildError as error:
            return [Sample(point, name, error=str(error)) for name in benchmarks]
        if self._workload.kind in ("script", "stmt"):
            return self._reproducer(environment, benchmarks, limits)
        if LISTING in benchmarks:
            probed = self._probe(environment, [], limits, action="discover")
            names = [name for event in probed.of("benchmark") for name in event["names"]]
            if probed.of("failure") or not probed.finished.ok:
                return [self._missing(environment, LISTING, probed)]
            return [Sample(point, name, error="only listed", skipped=True) for name in names]
        if self._workload.kind == "builtin":
            groups = catalogue.into_processes(benchmarks, catalogue.describe(self._workshop.cache))
        else:
            groups = [[name] for name in benchmarks]
        return [sample for group in groups for sample in self._suite(environment, group, limits)]

    def _probe(self, environment: Environment, names: Sequence[str], limits: Limits, **more: str) -> Probed:
        endless = self._workload.kind == "script"
        with self.staged(environment) as (request, folder):
            return probe(
                environment,
                self._workshop.cache,
                {**request, "names": names, **more},
                cwd=folder,
                timeout=limits.seconds,
                memory_cap=limits.memory,
                stop_when=(lambda output: runs_forever(output[-MAX_OUTPUT:])) if endless else None,
            )

    def _suite(self, environment: Environment, names: list[str], limits: Limits) -> Iterator[Sample]:
        while names:
            probed = self._probe(environment, names, limits)
            values = {event["name"]: event for event in probed.of("value")}
            reported = {event["name"] for event in (*probed.of("failure"), *probed.of("skip"))}
            while names:
                name, names = names[0], names[1:]
                yield (
                    self._sample(environment, name, values[name])
                    if name in values
                    else self._missing(environment, name, probed)
                )
                if name not in values and name not in reported:
                    break  # The process died in this one, so the rest get another.

    def _reproducer(self, environment: Environment, benchmarks: Sequence[str], limits: Limits) -> list[Sample]:
        workload, prefix = self._workload, self._workload.benchmark("")
        measures = [name.removeprefix(prefix) for name in benchmarks if name != LISTING]
        probed = self._probe(environment, measures, limits)
        named = {workload.benchmark(event["name"]): event for event in probed.of("value")}
        found = {name: self._sample(environment, name, event) for name, event in named.items()}
        if workload.kind == "script" and (found or probed.finished.ending == "stopped"):
            for label, reading in read_times(probed.finished.output[-MAX_OUTPUT:]).items():
                name = workload.benchmark(printable(f"printed {label}"))
                found[name] = Sample(
                    environment.point,
                    name,
                    reading.value,
                    reading.unit,
                    reading.higher_is_better,
                    seconds=probed.finished.seconds,
                )
        if INSTALL_REFUSED in probed.finished.output:
            note = "The reproducer tries to install packages, which was ignored. Add what it needs with --with."
            found = {name: replace(sample, note=note) for name, sample in found.items()}
        if LISTING in benchmarks:
            return list(found.values()) or [self._missing(environment, LISTING, probed)]
        return [found.get(name) or self._missing(environment, name, probed) for name in benchmarks]

    def _sample(self, environment: Environment, name: str, event: Event) -> Sample:
        revision, note = environment.point.revision, ""
        if revision and not event["imported"] and self._workload.kind in ("script", "stmt"):
            note = f"The reproducer does not import {revision.package} itself."
        sample = Sample(environment.point, name, event["value"], event["unit"], seconds=event["seconds"], note=note)
        return replace(sample, device=event.get("device", ""))

    def _missing(self, environment: Environment, name: str, probed: Probed) -> Sample:
        """The sample of a benchmark that gave no value: why not, or after a timeout how long it ran."""
        point, finished = environment.point, probed.finished
        for event in probed.of("skip"):
            if event["name"] == name:
                return Sample(point, name, error=printable(f"skipped: {event['text']}"), skipped=True)
        for event in probed.of("failure"):
            if event["name"] in (name, None):
                # Paths inside the cache say nothing to the reader.
                text = re.sub(rf"{re.escape(str(self._workshop.cache.root))}/[^/]+/[^/]+/", "", event["text"])
                suspects = _dependencies_in(event["files"], environment.dependencies)
                return Sample(point, name, error=tail(text, 16), suspects=suspects)
        if finished.ending == "timed out":
            running = probed.of("start")[-1:]
            is_script = self._workload.kind == "script"
            ours = running and (
                is_script or name in (LISTING, running[0]["name"], self._workload.benchmark(running[0]["name"]))
            )
            if ours and running[0]["unit"] == "seconds" and name != self._workload.benchmark("memory"):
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
