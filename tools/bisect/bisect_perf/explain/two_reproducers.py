"""The confirmed ratio of two reproducers at one point."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bisect_perf.errors import InputError
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Point, digest
from bisect_perf.model.samples import Sample
from bisect_perf.report.document import Tick
from bisect_perf.report.model import ExplainReport, HistoryPosition
from bisect_perf.search.compare import Comparison, compare
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Measure, Search, Settings, drive
from bisect_perf.stats.thresholds import CONFIRMED
from bisect_perf.system.text import some
from bisect_perf.workloads.protocol import Workload, listed
from bisect_perf.workloads.statement import Statement

_SIDE = "BISECT_PERF_SIDE"


def explainable(workload: Workload, names: Sequence[str]) -> dict[str, str]:
    """The benchmarks that `explain` may take, best first, by labels that another reproducer may share."""
    if not workload.entry and len(names) > 1:
        hint = f"Give --script, --stmt, or a --bench that matches one of:\n{listed(names)}"
        raise InputError(f"explain takes one benchmark at a time, and {len(names)} are selected.", hint)
    # All that a script yields comes from one run, so any will do. By a statement's cost people mean its steady state.
    steady = [name for name in names if workload.benchmark(name).is_steady and isinstance(workload, Statement)]
    return {name.removeprefix(f"{workload.entry}: "): name for name in steady or names}


def _matched(first: Mapping[str, str], second: Mapping[str, str]) -> tuple[str, list[str]]:
    """From each side's benchmarks by label, a name for the cost to compare and the benchmark that gives it on each."""
    if common := next((label for label in first if label in second), None):
        return common, [first[common], second[common]]
    if len(first) == len(second) == 1 and not {*first, *second} & {"wall", "memory"}:
        return "cost", [*first.values(), *second.values()]
    hint = "Print the same label in both, choose with --bench twice, or use --metric wall."
    raise InputError(f"The scripts report different costs: {some([*first], 3)} against {some([*second], 3)}.", hint)


class ReproducerPair:
    """To the statistics, the two reproducers are two points of one benchmark."""

    def __init__(
        self, workloads: Sequence[Workload], samplers: Sequence[Sampler], point: Point, yields: Sequence[Sequence[str]]
    ) -> None:
        self._samplers = samplers
        labelled = (explainable(workload, names) for workload, names in zip(workloads, yields, strict=True))
        self._name, self.benchmarks = _matched(*labelled)
        # Stored samples then serve only this pair: those taken beside another reproducer met another load.
        pairing = digest([workload.identity for workload in workloads], self.benchmarks)
        marks = [tuple(sorted([*point.variables, (_SIDE, f"{side} {pairing}")])) for side in "AB"]
        self._pair = (replace(point, variables=marks[0]), replace(point, variables=marks[1]))
        self._samples: list[Sample] = []

    def _measure(self, request: Measure) -> list[Sample]:
        samples = []
        for block in request.blocks:
            side = self._pair.index(block.points[0])
            own = Measure((replace(block, benchmarks=(self.benchmarks[side],)),), request.purpose)
            samples += [replace(sample, benchmark=self._name) for sample in self._samplers[side].measure(own)]
        self._samples += samples
        return samples

    def _comparison(self, min_change: float) -> Search[Comparison]:
        """Each direction is confirmed or ruled out in turn, the likelier first."""
        settings = Settings(min_change)  # These settings put one point in a block, which `_measure` relies on.
        evidence, name, purpose = Evidence(settings, self._pair), self._name, "comparing A and B"
        yield from evidence.measure(self._pair, [name], purpose)
        likelier = -1 if (evidence.rise(*self._pair, name) or 0.0) < 0 else 1
        for sign in (likelier, -likelier):
            pair = self._pair if sign > 0 else (self._pair[1], self._pair[0])
            found = (yield from compare(evidence, pair, [name], purpose, proof=2 * CONFIRMED, main=name))[name]
            decided = found.verdict in ("slower", "unclear")
            found = found if sign > 0 else found.inverted()
            if decided:
                return found
        return replace(found, verdict="same")

    def compare(self, blank: ExplainReport) -> ExplainReport:
        found = drive(self._comparison(blank.min_change / 100), self._measure)
        return replace(
            blank,
            verdict=found.verdict,
            changes=(found.change.agreeing(),) if found.change else (),
            samples=tuple(self._samples),
            history=tuple(
                HistoryPosition((point,), Tick(label)) for point, label in zip(self._pair, "AB", strict=True)
            ),
        )
