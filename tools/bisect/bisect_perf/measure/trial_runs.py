"""Running the benchmarks once at a point, to see that they work and what a reproducer yields, and inspecting it."""

import copy
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from bisect_perf.errors import BisectPerfError, InputError, MeasureError, MissingImportError
from bisect_perf.measure.comparable import comparable
from bisect_perf.measure.inspection.checks import notes_on
from bisect_perf.measure.sampler import Sampler
from bisect_perf.measure.timing import with_methods
from bisect_perf.model import Point
from bisect_perf.model.samples import (
    Failed,
    Inspected,
    Measured,
    Sample,
    has_failed,
    has_value,
    measured,
    over_limit,
    ran_out_of_memory,
    with_swallowed,
)
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.report.phrases import quantity
from bisect_perf.search.requests import Settings
from bisect_perf.system.text import last_line, some
from bisect_perf.workloads.outcome import LISTING, wording
from bisect_perf.workloads.printed.behaviour import is_doubtful
from bisect_perf.workloads.printed.lines import is_version
from bisect_perf.workloads.protocol import Selection, Workload

_CAME_WITH_PYTHON = {*sys.stdlib_module_names, "distutils", "imp", "pkg_resources"}
"""Where one of these is not found, an older Python or older dependencies may have it."""


def _as_error(failure: Sample) -> BisectPerfError:
    """The error to show when nothing runs at an end, with the benchmark's own words."""
    what = "The benchmark" if failure.benchmark == LISTING else failure.benchmark
    message = f"{what} fails at {failure.point}:\n{textwrap.indent(failure.reason, '  ')}"
    if isinstance(failure, Failed) and failure.missing:
        options = " ".join(f"--with {name}" for name in failure.missing.split())
        return MissingImportError(message, f"Add {options}, or the name of the distribution that provides it.")
    if ran_out_of_memory(failure):
        return MeasureError(message, "Raise --max-memory, or give a script or a command with --metric memory.")
    return MeasureError(message, "Make it run on both versions, choose others, or pin a dependency with --with.")


def _with_inspection(sample: Sample, inspected: Sequence[Inspected]) -> Sample:
    """A timed sample, with what only the inspection of the same process could see."""
    if not (seen := next((each for each in inspected if each.benchmark in (sample.benchmark, LISTING)), None)):
        return sample
    sample = with_swallowed(sample, seen.swallowed)
    # Processes that write to the same files could get in each other's way.
    return replace(sample, work="other") if seen.written and isinstance(sample, Measured) else sample


class TrialRuns:
    """`benchmarks` replaces those that the workload would run. Those that match one of `ignored` are left out."""

    def __init__(
        self, sampler: Sampler, workload: Workload, benchmarks: Sequence[str] = (), ignored: Sequence[str] = ()
    ) -> None:
        self._sampler, self._workload, self._ignored = sampler, workload, ignored
        self._passed_over: dict[str, None] = {}
        self._benchmarks = benchmarks or self.wanted(workload.benchmarks or [LISTING])
        self._results: dict[Point, list[Sample]] = {}
        self._inspections: dict[Point, list[Inspected]] = {}
        self._given_up: dict[str, Sample] = {}
        self._inspected: set[str] = set()

    def wanted(self, names: Sequence[str]) -> list[str]:
        ignored = [name for name in names if name != LISTING and any(re.search(each, name) for each in self._ignored)]
        self._passed_over |= dict.fromkeys(ignored)
        if names and len(ignored) == len(names):
            raise InputError("Every benchmark is ignored.", "Narrow the patterns of [tool.bisect-perf.benchmarks].")
        return [name for name in names if name not in ignored]

    def anew(self) -> "TrialRuns":
        """These runs, and all later ones, with no benchmark given up."""
        twin = copy.copy(self)
        twin._given_up = {}
        return twin

    def at(self, point: Point) -> list[Sample]:
        self.run([point])
        return [sample for sample in self._results[point] if sample.benchmark not in self._given_up]

    def run(self, points: Sequence[Point]) -> None:
        """Try those of the points that have not been tried."""
        if not (new := [point for point in dict.fromkeys(points) if point not in self._results]):
            return
        names, pythons = [*map(str, new)], " and ".join(dict.fromkeys(point.python for point in new))
        purpose = f"trying {' and '.join(names) if len(new) <= 2 else some(names, 4)}"
        purpose += f" on Python {pythons}" if new[0].revision or new[0].pins else ""
        for point, samples in self._tried(new, self._benchmarks, purpose).items():
            names = self.wanted(self._workload.only_listed(samples))
            self._results[point] = self._tried([point], names, purpose)[point] if names else samples

    def _tried(self, points: Sequence[Point], names: Sequence[str], purpose: str) -> dict[Point, list[Sample]]:
        """The user's code first runs in an inspection, which stops it before it can cost them a file."""
        if self._workload.is_users and not self._inspected.issuperset(names):
            self._sampler.inspect(points[0], names, purpose)
            self._inspected.update(names)
        taken, found = self._sampler.once(points, names, purpose), {}
        for point in points:
            samples = [sample for sample in taken if sample.point == point]
            ended = measured(samples) and not any(has_value(sample) and over_limit(sample) for sample in samples)
            if self._workload.is_users and ended:
                self._inspections[point] = self._sampler.inspect(point, names, purpose)
            found[point] = [_with_inspection(sample, self._inspections.get(point, ())) for sample in samples]
        return found

    def failures(self, point: Point) -> list[Sample]:
        return [sample for sample in self.at(point) if has_failed(sample)]

    def works(self, point: Point) -> bool:
        return not self.failures(point)

    def refuse_missing_imports(self, points: Sequence[Point]) -> None:
        """It is an error if nothing runs at any of these points, for want of the same module."""
        samples = [sample for point in points for sample in self.at(point)]
        missing = {sample.missing.partition(" ")[0] if isinstance(sample, Failed) else "" for sample in samples}
        if len(points) > 1 and len(missing) == 1 and missing.isdisjoint({"", *_CAME_WITH_PYTHON}):
            raise _as_error(samples[0])

    def give_up_failures(self, point: Point) -> None:
        """Go on without the benchmarks that fail here. It is an error if no other works."""
        failures = self.failures(point)
        if failures and not any(map(has_value, self.at(point))):
            raise _as_error(failures[0])
        self._given_up |= {sample.benchmark: sample for sample in failures}

    def asked(self, points: Sequence[Point]) -> tuple[Selection, list[Sample]]:
        """What the user asked for, of all that the workload yields at these points, and the samples that show it."""
        samples = [sample for point in points for sample in self.at(point)]
        if all(sample.benchmark == LISTING for sample in samples):
            raise MeasureError("The benchmark times out on both versions.", "Raise --timeout, or make it smaller.")
        if any(map(is_doubtful, measured(samples))):
            finished = list(dict.fromkeys(sample.point for sample in samples if sample.benchmark != LISTING))
            samples += self._sampler.once(finished, self._benchmarks, "seeing which printed numbers vary")
        chosen = self._workload.select(samples)
        wanted = tuple(self.wanted(chosen.benchmarks))
        # The whole run's time holds that of the ignored benchmarks too.
        return chosen._replace(benchmarks=wanted, whole_run=() if self._passed_over else chosen.whole_run), samples

    def select(self, ends: Sequence[Point], fixes: bool = False) -> Selection:
        """What the user asked for, less what cannot be compared between the ends."""
        chosen, samples = self.asked(ends)
        asked = chosen._replace(benchmarks=tuple(name for name in chosen.benchmarks if name not in self._given_up))
        selection = comparable(asked, samples, ends[::-1] if fixes else ends)
        noted = [*self._workload.notes, *self._notes(ends, samples), *selection.notes]
        if all(sample.unit != "bytes" for sample in measured(samples) if sample.benchmark in selection.benchmarks):
            lines = [seen.memory_line for end in ends for seen in self._inspections.get(end, ()) if seen.memory_line]
            noted += [notes.PrintsMemory(line) for line in lines[-1:] if self._workload.runs_whole]
        return selection._replace(notes=tuple(noted))

    def _notes(self, ends: Sequence[Point], samples: Sequence[Sample]) -> Iterator[Note]:
        yield from (notes.MatchedByPosition(s.benchmark, s.point) for s in measured(samples) if s.by_position)
        inspected = {end: seen for end in ends if (seen := self._inspections.get(end))}
        for end, seen in inspected.items():
            yield from notes_on(end, seen)
        last_lines = [seen[0].last_line for seen in inspected.values() if seen[0].last_line]
        last_lines = [] if any(map(is_version, last_lines)) else last_lines
        if self._workload.runs_whole and len({*map(wording, last_lines)}) > 1:
            yield notes.EndsDifferently(ends, last_lines)
        if self._passed_over:
            yield notes.Ignored([*self._passed_over])
        for name, sample in self._given_up.items():
            yield notes.LeftOut(name, sample.point, last_line(sample.reason))

    def titles(self) -> dict[str, str]:
        """By benchmark, what a person would call it. Two that would share a title keep their ids."""
        tried = [sample for samples in self._results.values() for sample in samples if has_value(sample)]
        titles = {sample.benchmark: self._workload.title(sample) for sample in (*tried, *measured(tried))}
        uses = Counter(titles.values())
        return {name: title if uses[title] == 1 else name for name, title in titles.items()}

    def prepare(
        self, ends: Sequence[Point], settings: Settings, announce: Callable[[str], None]
    ) -> tuple[Selection, Settings]:
        """Choose the benchmarks, say what was read as what, and give a search our samples to steer and check by."""
        selection = self.select(ends, settings.fixes)
        if selection.benchmarks and self._sampler.starts_anew(ends, selection.benchmarks, 1 + settings.min_change / 2):
            announce("the samples of the search that was cut short do not match fresh runs, so it starts anew")
            self._results.clear()
            selection = self.select(ends, settings.fixes)
        for sample in measured(self.at(ends[0])):
            if sample.printed and sample.benchmark in selection.benchmarks:
                value = quantity(sample.value, sample.unit) + " per second" * sample.higher_is_better
                announce(f'reading "{self._workload.title(sample)}" ({value}) from lines like `{sample.printed.line}`')
        for note in selection.notes:
            announce(str(note))
        hints = tuple(sample for samples in self._results.values() for sample in measured(samples))
        settings = replace(
            settings,
            co_measured=self._workload.co_measured(selection.benchmarks),
            hints=hints,
            whole_run=selection.whole_run,
            slow_end=tuple(self.at(ends[0 if settings.fixes else -1])),
        )
        names, trials = (*selection.benchmarks, *selection.whole_run), [s for end in ends for s in self.at(end)]
        return selection, with_methods(settings, names, trials, self._sampler.limits.memory, self._workload.runs_whole)
