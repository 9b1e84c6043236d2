"""Running the benchmarks once at a point: to see that they work, and to learn what a reproducer yields."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from bisect_perf.commands.setup import Session
from bisect_perf.errors import BisectPerfError, InputError, MeasureError
from bisect_perf.model import Point, Sample
from bisect_perf.report.phrases import some
from bisect_perf.search.requests import Settings
from bisect_perf.system.text import last_line
from bisect_perf.workloads.catalogue import matching, stages_before
from bisect_perf.workloads.outcome import LISTING

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")


def failure(point: Point, sample: Sample) -> BisectPerfError:
    """The error to show when a benchmark cannot run at an end, with the benchmark's own words."""
    what = "The benchmark" if sample.benchmark == LISTING else sample.benchmark
    message = f"{what} fails at {point}:\n{textwrap.indent(sample.error, '  ')}"
    if missing := _NO_MODULE.search(sample.error):
        return InputError(message, f"Add --with {missing[1]}, or the name of the distribution that provides it.")
    return MeasureError(message, "Make it run at both ends, choose other ends, or pin a dependency with --with.")


class SmokeRuns:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._results: dict[Point, list[Sample]] = {}
        self.given_up: dict[str, Sample] = {}
        """Benchmarks that fail at an end under every lock, while others work."""

    def at(self, point: Point) -> list[Sample]:
        self.run([point])
        return [sample for sample in self._results[point] if sample.benchmark not in self.given_up]

    def run(self, points: Sequence[Point]) -> None:
        """Try, in one block, those of the points that have not been tried."""
        session, new = self._session, [point for point in dict.fromkeys(points) if point not in self._results]
        if not new:
            return
        purpose = f"trying {' and '.join(map(str, new))} on Python {new[0].python}"
        taken = session.lab.once(new, session.benchmarks or [LISTING], purpose)
        for position, point in enumerate(new):
            samples = [sample for sample in taken if sample.run == position]
            if session.workload.kind == "suite" and all(sample.skipped for sample in samples):
                names = matching((sample.benchmark for sample in samples), session.options.bench)
                samples = session.lab.once([point], names, purpose)
            self._results[point] = samples

    def failures(self, point: Point) -> list[Sample]:
        return [sample for sample in self.at(point) if sample.error and not sample.skipped]

    def forgive(self, point: Point) -> None:
        """Go on without the benchmarks that fail here, if any others work."""
        failures = self.failures(point)
        if failures and all(sample.error for sample in self.at(point)):
            raise failure(point, failures[0])
        for sample in failures:
            self.given_up[sample.benchmark] = sample
            self._session.warnings.append(
                f"{sample.benchmark} is left out. It fails at {point}: {last_line(sample.error)}"
            )

    def benchmarks(self, ends: Sequence[Point]) -> tuple[str, ...]:
        """What to search with: what has a value at both ends."""
        session = self._session
        samples = [sample for end in ends for sample in self.at(end)]
        session.warnings += [sample.note for sample in samples if sample.note]
        # A reproducer that timed out has not said what it yields, so the other end decides.
        yields = [{s.benchmark for s in self.at(end) if not s.error} for end in ends]
        yields = [names for names in yields if LISTING not in names]
        if not yields:
            raise MeasureError("The benchmark times out at both ends.", "Raise --timeout, or make it smaller.")
        names = [name for name in dict.fromkeys(s.benchmark for s in samples) if all(name in each for each in yields)]
        if session.workload.kind in ("script", "stmt"):
            return tuple(matching(self._by_metric(names), session.options.bench))
        if absent := [s.benchmark for s in samples if s.benchmark not in names]:
            session.warnings.append(
                f"Left out, since an end skips or lacks them: {some(list(dict.fromkeys(absent)), 5)}."
            )
        if not names:
            reason = next((f" ({sample.error})" for sample in samples if sample.error), "")
            raise MeasureError(f"No benchmark runs at both ends{reason}.", "Choose other ends or other benchmarks.")
        return tuple(names)

    def settings(self, benchmarks: Sequence[str]) -> Settings:
        """The search's settings, with the benchmarks that come free with each other and the trials' samples."""
        session = self._session
        if session.workload.kind == "script":
            free = {name: [other for other in benchmarks if other != name] for name in benchmarks}
        else:
            free = stages_before(benchmarks) if session.workload.kind == "builtin" else {}
        hints = tuple(s for samples in self._results.values() for s in samples if not s.error and not s.lower_bound)
        return replace(session.settings, co_measured=free, hints=hints)

    def _by_metric(self, names: list[str]) -> list[str]:
        session = self._session
        metric, wall, memory = session.options.metric, *map(session.workload.benchmark, ("wall", "memory"))
        timed = [name for name in names if name not in (wall, memory)]
        if session.workload.kind == "stmt":
            return [memory] if metric == "memory" else timed
        chosen = {"wall": [wall], "memory": [memory], "printed": timed, "auto": timed or [wall]}[metric]
        if not chosen or not set(chosen) <= set(names):
            why = "prints no time that can be read" if metric == "printed" or wall in names else "does not finish"
            raise InputError(
                f"{session.workload.entry} {why} at both ends.",
                "Print a line like `took 0.43 s`, or choose another --metric.",
            )
        if metric == "auto":
            why = f"the times that it reports ({some([name.partition(': ')[2] for name in timed], 5)})"
            why = why if timed else "its wall time, since it prints no time that can be read at both ends"
            session.warnings.append(f"The cost of {session.workload.entry} is {why}.")
        return chosen
