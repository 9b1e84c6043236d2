"""The confirmed ratio of two reproducers at one point."""

from collections.abc import Sequence
from dataclasses import replace

from bisect_perf.commands.setup import Session
from bisect_perf.errors import InputError
from bisect_perf.model import Point, Sample, digest
from bisect_perf.report.document import Tick
from bisect_perf.report.model import ExplainReport, Stop
from bisect_perf.report.phrases import some
from bisect_perf.search.compare import Comparison, compare
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Measure, Search, Settings, drive
from bisect_perf.search.steps import CONFIRMED

_SIDE = "BISECT_PERF_SIDE"


def single_benchmark(session: Session, names: Sequence[str]) -> str:
    """The one to explain. All that a script prints comes from one run, so there any serves."""
    if session.workload.kind == "stmt":
        return names[-1]
    if session.workload.kind != "script" and len(names) > 1:
        known = "\n".join(f"  {name}" for name in names[:8]) + ("\n  …" if len(names) > 8 else "")
        hint = f"Give --script, --stmt, or a --bench that matches one of:\n{known}"
        raise InputError(f"explain takes one benchmark at a time, and {len(names)} are selected.", hint)
    return names[0]


def _matched(sessions: Sequence[Session], yields: Sequence[Sequence[str]]) -> tuple[str, list[str]]:
    """A name for the cost to compare, and the benchmark that gives it on each side."""
    if sessions[0].workload.kind != "script":
        names = [single_benchmark(session, each) for session, each in zip(sessions, yields, strict=True)]
        return names[0] if names[0] == names[1] else "cost", names
    first, second = ([name.partition(": ")[2] for name in each] for each in yields)
    printed = all(side[0] not in ("wall", "memory") for side in (first, second))
    if common := [measure for measure in first if measure in second]:
        measures = [common[0]] * 2
    elif printed and len(first) == len(second) == 1:
        measures = [first[0], second[0]]
    else:
        hint = "Print the same label in both, choose with --bench twice, or use --metric wall."
        raise InputError(f"The scripts report different costs: {some(first, 3)} against {some(second, 3)}.", hint)
    names = [session.workload.benchmark(measure) for session, measure in zip(sessions, measures, strict=True)]
    return measures[0] if common else "cost", names


class ReproducerPair:
    """To the statistics, the two reproducers are two points of one benchmark."""

    def __init__(self, sessions: Sequence[Session], point: Point, yields: Sequence[Sequence[str]]) -> None:
        self._sessions = sessions
        self._name, self.benchmarks = _matched(sessions, yields)
        # Stored samples then serve only this pair: those taken beside another rival met another load.
        pairing = digest([session.workload.identity for session in sessions], self.benchmarks)
        marks = [tuple(sorted([*point.variables, (_SIDE, f"{side} {pairing}")])) for side in "AB"]
        self._pair = (replace(point, variables=marks[0]), replace(point, variables=marks[1]))
        self._samples: list[Sample] = []

    def _measure(self, request: Measure) -> list[Sample]:
        samples = []
        for block in request.blocks:
            side = self._pair.index(block.points[0])
            own = Measure((replace(block, benchmarks=(self.benchmarks[side],)),), request.purpose)
            samples += [replace(sample, benchmark=self._name) for sample in self._sessions[side].lab.measure(own)]
        self._samples += samples
        return samples

    def _comparison(self) -> Search[Comparison]:
        """Each direction is confirmed or ruled out in turn, the likelier first."""
        settings = Settings(self._sessions[0].options.min_change / 100)  # One point to a block.
        evidence, name, purpose = Evidence(settings, self._pair), self._name, "comparing A and B"
        yield from evidence.measure(self._pair, [name], purpose)
        likelier = -1 if (evidence.rise(*self._pair, name) or 0.0) < 0 else 1
        for sign in (likelier, -likelier):
            pair = self._pair if sign > 0 else (self._pair[1], self._pair[0])
            found = (yield from compare(evidence, pair, [name], purpose, proof=2 * CONFIRMED, lead=name))[name]
            decided = found.verdict in ("slower", "unclear")
            found = found if sign > 0 else found.inverted()
            if decided:
                return found
        return replace(found, verdict="same")

    def compare(self, blank: ExplainReport) -> ExplainReport:
        found = drive(self._comparison(), self._measure)
        return replace(
            blank,
            verdict=found.verdict,
            changes=(found.change,) if found.change else (),
            samples=tuple(self._samples),
            history=tuple(Stop((point,), Tick(label)) for point, label in zip(self._pair, "AB", strict=True)),
        )
