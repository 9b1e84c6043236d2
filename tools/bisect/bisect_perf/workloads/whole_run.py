"""What scripts and commands share: one run yields all their measures, and their cost is chosen among those."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.model import Metric, Sample
from bisect_perf.system.text import printable, redact_words, some
from bisect_perf.workloads import catalogue
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.printed import MAX_OUTPUT, read_times
from bisect_perf.workloads.printed.behaviour import doubt_about, is_doubtful
from bisect_perf.workloads.protocol import Selection, Workload, matching

_PROCESS_WALL, _PROCESS_CPU = "process wall", "process cpu"
_HOW_TO_PRINT = "Print a line like `took 0.43 s`, or choose another --metric."


def _if_longer(processes: Sequence[Sample]) -> list[str]:
    """A note if the whole process took much longer at the last end. One run a side can show only a gross difference."""
    if not processes or processes[-1].value < 1.5 * processes[0].value + 0.1:
        return []
    ratio = processes[-1].value / processes[0].value
    where = processes[-1].point
    return [f"In one run each, the whole process took {ratio:.1f}× as long at {where}. --metric wall searches that."]


class WholeRun(Workload):
    runs_whole = True
    _metric: Metric
    _pattern: str | None
    _reads_clock: bool
    _typed: tuple[str, ...]
    """The words after `entry`, which tell one use of it from another."""

    def _name(self, measure: str) -> str:
        return f"{self.entry}: {measure}"

    def measure_of(self, benchmark: str) -> str:
        return "wall"

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        found = [outcome.sample(self._name(event["name"]), event) for event in outcome.of("value")]
        finished = outcome.finished
        # The whole process also holds what a script leaves to its threads and to its exit.
        seconds = finished.seconds - (finished.queued_seconds if outcome.in_company else 0.0)
        whole = Sample(outcome.point, self._name(_PROCESS_WALL), seconds, seconds=seconds)
        if finished.ending == "timed out":
            found = []  # A script that hangs on its way out has not finished, whatever it printed.
        if found:
            found += [whole, replace(whole, benchmark=self._name(_PROCESS_CPU), value=finished.cpu_seconds)]
            # A script's own clocks read wrong while it shares a core, and it may act on what they say.
            allows, peak = "in turn" if self._reads_clock else found[0].allows, found[0].peak
            found = [replace(s, allows=allows if s.unit == "seconds" else "in turn", peak=peak) for s in found]
        # A loop with a progress bar may have no end, and its rate is known by the time that the limit stops it.
        endless = finished.ending == "timed out"
        for label, read in read_times(finished.output[-MAX_OUTPUT:]).items() if found or endless else ():
            if read.higher_is_better or not endless:
                printed = read.source and read.source._replace(line=printable(read.line))
                sample = replace(whole, benchmark=self._name(printable(f"printed {label}")), printed=printed)
                found.append(replace(sample, value=read.value, unit=read.unit, higher_is_better=read.higher_is_better))
        found += [outcome.missing(LISTING)] if endless and LISTING in names else []
        # A timeout bounds every time that lies within the wall time. It says nothing of memory or of CPU time.
        unbounded = (self._name("memory"), self._name(_PROCESS_CPU))
        return outcome.of_reproducer(found, names, lambda name: name if name in unbounded else "wall")

    def needs_second_look(self, samples: Sequence[Sample]) -> bool:
        return self._metric in ("auto", "printed") and any(map(is_doubtful, samples))

    def select(self, samples: Sequence[Sample]) -> Selection:
        by_name: dict[str, list[Sample]] = {}
        for sample in (each for each in samples if not each.error and each.benchmark != LISTING):
            by_name.setdefault(sample.benchmark, []).append(sample)
        if self._metric in ("wall", "memory"):
            if (name := self._name(self._metric)) not in by_name:
                raise InputError(f"{self.entry} does not finish at both ends.", _HOW_TO_PRINT)
            return Selection(matching([name], self._pattern))

        ends = list(dict.fromkeys(sample.point for each in by_name.values() for sample in each))
        whole = [self._name(measure) for measure in (_PROCESS_WALL, _PROCESS_CPU, "wall", "memory")]
        objections = {name: self._why_no_time(each) for name, each in by_name.items() if name not in whole}
        timed, notes = [name for name, why in objections.items() if not why], [*filter(None, objections.values())]
        at_both = [name for name in timed if len({sample.point for sample in by_name[name]}) == len(ends)]
        if self._metric == "printed" and not at_both:
            raise InputError(f"{self.entry} prints no time that can be read at both ends.", _HOW_TO_PRINT)
        if self._metric == "auto":
            cost = f"the times that it reports ({some(list(self.explainable(at_both)), 5)})"
            cost = cost if at_both else "its wall time, since it prints no time that can be read at both ends"
            notes.insert(0, f"The cost of {self.entry} is {cost}.")
        chosen = matching(timed if at_both else [*timed, self._name("wall")], self._pattern)
        endless = {sample.point for sample in samples if sample.benchmark == LISTING} >= {*ends}
        gaps = (f"{self.entry} was stopped by --timeout at both ends, so the rest of it never ran.",) if endless else ()
        if self._metric == "printed" or self._pattern:  # The user has said which times matter.
            return Selection(chosen, (*notes, *_if_longer(by_name.get(whole[0], []))))
        # More CPU time in the same wall time is no slowdown, so it witnesses only against a printed time.
        witnesses = [name for name in whole[: 2 if at_both else 1] if name in by_name]
        return Selection(chosen, tuple(notes), gaps, tuple(witnesses))

    def _why_no_time(self, samples: Sequence[Sample]) -> str:
        """A note on why the values of one label are no benchmark, or nothing if they are one."""
        if not (printed := samples[0].printed):
            return ""
        if doubt := doubt_about(samples, self._reads_clock):
            return f"`{printed.line}` is not read as a time: {doubt}."
        return ""

    def described(self, samples: Sequence[Sample]) -> list[catalogue.Details]:
        typed = redact_words(self._typed)
        stem, title = " ".join([Path(self.entry).stem, *typed]), " ".join([self.entry, *typed])
        witness = self._name(_PROCESS_WALL)
        return [
            catalogue.of_reproducer(
                s, stem, title, s.benchmark.removeprefix(self._name("")), self.identity, s.benchmark == witness
            )
            for s in samples
        ]

    def co_measured(self, names: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return {name: [other for other in names if other != name] for name in names}

    def is_steady(self, benchmark: str) -> bool:
        return False

    def explainable(self, names: Sequence[str]) -> dict[str, str]:
        """All that a script yields comes from one run, so any of its benchmarks serves."""
        return {name.removeprefix(self._name("")): name for name in names}
