"""Running the benchmarks once at a point: to see that they work, and to learn what a reproducer yields."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from bisect_perf.errors import BisectPerfError, InputError, MeasureError
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Point, Sample
from bisect_perf.search.requests import Settings
from bisect_perf.system.text import last_line
from bisect_perf.workloads.outcome import LISTING
from bisect_perf.workloads.protocol import Selection, Workload

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")


def _as_error(failure: Sample) -> BisectPerfError:
    """The error to show when nothing runs at an end, with the benchmark's own words."""
    what = "The benchmark" if failure.benchmark == LISTING else failure.benchmark
    message = f"{what} fails at {failure.point}:\n{textwrap.indent(failure.error, '  ')}"
    if missing := _NO_MODULE.search(failure.error):
        return InputError(message, f"Add --with {missing[1]}, or the name of the distribution that provides it.")
    return MeasureError(message, "Make it run at both ends, choose other ends, or pin a dependency with --with.")


class SmokeRuns:
    """`benchmarks` replaces those that the workload would run."""

    def __init__(self, sampler: Sampler, workload: Workload, benchmarks: Sequence[str] = ()) -> None:
        self._sampler, self._workload = sampler, workload
        self._benchmarks = benchmarks or workload.benchmarks or [LISTING]
        self._results: dict[Point, list[Sample]] = {}
        self._given_up: dict[str, Sample] = {}

    @property
    def given_up(self) -> list[str]:
        """A sentence for each benchmark that fails at an end under every lock, while others work."""
        return [
            f"{name} is left out. It fails at {s.point}: {last_line(s.error)}" for name, s in self._given_up.items()
        ]

    def at(self, point: Point) -> list[Sample]:
        self.run([point])
        return [sample for sample in self._results[point] if sample.benchmark not in self._given_up]

    def run(self, points: Sequence[Point]) -> None:
        """Try, in one block, those of the points that have not been tried."""
        if not (new := [point for point in dict.fromkeys(points) if point not in self._results]):
            return
        purpose = f"trying {' and '.join(map(str, new))} on Python {new[0].python}"
        taken = self._sampler.once(new, self._benchmarks, purpose)
        for position, point in enumerate(new):
            samples = [sample for sample in taken if sample.run == position]
            names = self._workload.only_listed(samples)
            self._results[point] = self._sampler.once([point], names, purpose) if names else samples

    def failures(self, point: Point) -> list[Sample]:
        return [sample for sample in self.at(point) if sample.error and not sample.skipped]

    def give_up_failures(self, point: Point) -> None:
        """Go on without the benchmarks that fail here. It is an error if no other works."""
        failures = self.failures(point)
        if failures and all(sample.error for sample in self.at(point)):
            raise _as_error(failures[0])
        self._given_up |= {sample.benchmark: sample for sample in failures}

    def select(self, ends: Sequence[Point]) -> Selection:
        """Let the workload choose among the benchmarks that have a value at both ends."""
        samples = [sample for end in ends for sample in self.at(end)]
        # A reproducer that timed out has not said what it yields, so the other end decides.
        yields = [{s.benchmark for s in self.at(end) if not s.error} for end in ends]
        yields = [names for names in yields if LISTING not in names]
        if not yields:
            raise MeasureError("The benchmark times out at both ends.", "Raise --timeout, or make it smaller.")
        names = [name for name in dict.fromkeys(s.benchmark for s in samples) if all(name in each for each in yields)]
        chosen = self._workload.select(names, samples)
        return Selection(chosen.benchmarks, (*(sample.note for sample in samples if sample.note), *chosen.notes))

    def with_hints(self, settings: Settings, benchmarks: Sequence[str]) -> Settings:
        """Tell a search which benchmarks come free with each other, and give it our samples to steer by."""
        hints = tuple(s for samples in self._results.values() for s in samples if not s.error and not s.lower_bound)
        return replace(settings, co_measured=self._workload.co_measured(benchmarks), hints=hints)
