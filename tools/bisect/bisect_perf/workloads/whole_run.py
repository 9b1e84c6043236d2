"""What scripts and commands share: one run yields all their measures, and their cost is chosen among those."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.model import Metric
from bisect_perf.model.samples import Measured, Sample, Valued, has_value, measured
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.system.text import printable, redact_words
from bisect_perf.workloads import catalogue
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.printed import LAST, MAX_OUTPUT, STEADY, own_label, read_times
from bisect_perf.workloads.printed.behaviour import doubt_about
from bisect_perf.workloads.protocol import Benchmark, Selection, Workload, matching, memory_if_exhausted

_PROCESS_WALL, _PROCESS_CPU = "process wall", "process cpu"
_TITLES = {
    "wall": "total time",
    "memory": "peak memory",
    _PROCESS_WALL: "time of the whole process",
    _PROCESS_CPU: "CPU time of the whole process",
}
_HOW_TO_PRINT = "Print a line like `took 0.43 s`, or choose another --metric."


def _if_longer(processes: Sequence[Valued]) -> list[Note]:
    """A note if the whole process took much longer at the last end. One run a side can show only a gross difference."""
    if not processes or processes[-1].value < 1.5 * processes[0].value + 0.1:
        return []
    return [notes.WholeProcessLonger(processes[-1].value / processes[0].value, processes[-1].point)]


class WholeRun(Workload):
    runs_whole = True
    _metric: Metric
    _pattern: str | None
    _reads_clock: bool
    _typed: tuple[str, ...]
    """The words after `entry`, which tell one use of it from another."""

    def _name(self, measure: str) -> str:
        return f"{self.entry}: {measure}"

    def benchmark(self, name: str) -> Benchmark:
        return Benchmark("wall", self.entry)

    def title(self, sample: Sample) -> str:
        measure = sample.benchmark.removeprefix(self._name(""))
        if measure.startswith("printed ") and isinstance(sample, Measured) and sample.printed:
            return self._name(own_label(measure.removeprefix("printed "), sample.printed.line))
        return self._name(_TITLES.get(measure, measure))

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        found = [outcome.sample(self._name(event["name"]), event) for event in outcome.of("value")]
        finished = outcome.finished
        # The whole process also holds what a script leaves to its threads and to its exit.
        seconds = finished.seconds - (finished.queued_seconds if outcome.has_own_clock else 0.0)
        whole = Measured(outcome.point, self._name(_PROCESS_WALL), seconds, seconds=seconds)
        if finished.ending == "timed out":
            found = []  # A script that hangs on its way out has not finished, whatever it printed.
        if found:
            found += [whole, replace(whole, benchmark=self._name(_PROCESS_CPU), value=finished.cpu_seconds)]
            # A script's own clocks read wrong while it shares a core, and it may act on what they say.
            work, peak = "other" if self._reads_clock else found[0].work, found[0].peak
            found = [replace(s, work=work if s.unit == "seconds" else "other", peak=peak) for s in found]
        # A loop with a progress bar may have no end, and its rate is known by the time that the limit stops it.
        endless = finished.ending == "timed out"
        wanted = self._metric in ("auto", "printed") and (found or endless)
        readings = read_times(finished.output[-MAX_OUTPUT:]) if wanted else {}
        readings |= {label.replace(STEADY, LAST): read.last for label, read in readings.items() if read.last}
        for label, read in readings.items():
            if read.higher_is_better or not endless:
                printed = read.source and read.source._replace(line=printable(read.line))
                sample = replace(whole, benchmark=self._name(printable(f"printed {label}")), printed=printed)
                found.append(replace(sample, value=read.value, unit=read.unit, higher_is_better=read.higher_is_better))
        unfinished = [outcome.missing(LISTING)] if endless and LISTING in names else []
        if LISTING in names and not found and outcome.memory_bound and self._metric in ("auto", "memory"):
            unfinished.append(outcome.missing(self._name("memory"), "memory"))
        # A timeout bounds every time that lies within the wall time. It says nothing of memory or of CPU time.
        unbounded = {self._name(measure): measure for measure in ("memory", _PROCESS_CPU)}
        return outcome.of_reproducer([*found, *unfinished], names, lambda name: unbounded.get(name, "wall"))

    def select(self, samples: Sequence[Sample]) -> Selection:
        if self._metric == "auto" and (exhausted := memory_if_exhausted(samples)):
            return exhausted
        by_name: dict[str, list[Valued]] = {}
        for sample in (each for each in samples if has_value(each) and each.benchmark != LISTING):
            by_name.setdefault(sample.benchmark, []).append(sample)
        if self._metric in ("wall", "memory"):
            if (name := self._name(self._metric)) not in by_name:
                raise InputError(f"{self.entry} does not finish on both versions.", _HOW_TO_PRINT)
            return Selection(matching([name], self._pattern))

        # A loop whose times grow at either end has no steady state. Its last call, the largest, is what it costs.
        for name in [name for name in by_name if name.endswith(STEADY)]:
            grows = any(sample.printed and sample.printed.grows for sample in by_name[name])
            by_name.pop(name if grows else name.replace(STEADY, LAST), None)
        ends = list(dict.fromkeys(sample.point for each in by_name.values() for sample in each))
        whole = [self._name(measure) for measure in (_PROCESS_WALL, _PROCESS_CPU, "wall", "memory")]
        objections = {name: self._why_no_time(measured(each)) for name, each in by_name.items() if name not in whole}
        timed = [name for name, why in objections.items() if not why]
        noted: list[Note] = [*filter(None, objections.values())]
        at_both = [name for name in timed if len({sample.point for sample in by_name[name]}) == len(ends)]
        if self._metric == "printed" and not at_both:
            raise InputError(f"{self.entry} prints no time that can be read on both versions.", _HOW_TO_PRINT)
        if self._metric == "auto":
            noted.insert(0, notes.CostIsPrinted(self.entry) if at_both else notes.CostIsWallTime(self.entry))
        chosen = matching(timed if at_both else [*timed, self._name("wall")], self._pattern)
        if self._metric == "printed" or self._pattern:  # The user has said which times matter.
            return Selection(chosen, (*noted, *_if_longer(by_name.get(whole[0], []))))
        if {sample.point for sample in samples if sample.benchmark == LISTING} >= {*ends}:
            noted.append(notes.NeverEnds(self.entry))
        # More CPU time in the same wall time is no slowdown, so it counts only against a printed time.
        return Selection(chosen, tuple(noted), tuple(name for name in whole[: 2 if at_both else 1] if name in by_name))

    def _why_no_time(self, samples: Sequence[Measured]) -> Note | None:
        """Why the values of one label are no benchmark, or None if they are one."""
        printed = next((sample.printed for sample in samples), None)
        doubt = printed and doubt_about(samples, self._reads_clock)
        return notes.NotATime(printed.line, doubt) if printed and doubt else None

    def described(self, samples: Sequence[Sample]) -> list[catalogue.Details]:
        typed = redact_words(self._typed)
        stem, title = " ".join([Path(self.entry).stem, *typed]), " ".join([self.entry, *typed])
        whole = self._name(_PROCESS_WALL)
        return [
            catalogue.of_reproducer(
                s, stem, title, s.benchmark.removeprefix(self._name("")), self.identity, s.benchmark == whole
            )
            for s in samples
        ]

    def co_measured(self, names: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return {name: [other for other in names if other != name] for name in names}
