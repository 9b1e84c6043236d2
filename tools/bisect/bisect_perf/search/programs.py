"""Which points lower a benchmark to the same program. That chooses probes, and never decides a verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from bisect_perf.model import Point, Sample


class Programs:
    """A benchmark's co_measured are earlier stages of its program."""

    def __init__(self, co_measured: Mapping[str, Sequence[str]]) -> None:
        self._co_measured = co_measured
        self._known: dict[str, dict[Point, str]] = defaultdict(dict)

    def _of_all(self, benchmark: str) -> dict[Point, str]:
        return self._known[min([benchmark, *self._co_measured.get(benchmark, ())], key=self._stage)]

    def _stage(self, benchmark: str) -> tuple[int, str]:
        return len(self._co_measured.get(benchmark, ())), benchmark

    def add(self, sample: Sample) -> None:
        known = self._of_all(sample.benchmark)
        known[sample.point] = sample.program or known.get(sample.point, "")

    def of(self, point: Point, benchmark: str) -> str | None:
        """Empty if the point gave none, and None if it has not been asked."""
        return self._of_all(benchmark).get(point)

    def same(self, one: Point, other: Point, benchmark: str) -> bool:
        """One program, compiled by one compiler."""
        program = self.of(one, benchmark)
        return bool(program) and program == self.of(other, benchmark) and one.at(None) == other.at(None)

    def differ(self, one: Point, other: Point, benchmark: str) -> bool:
        first, second = self.of(one, benchmark), self.of(other, benchmark)
        return bool(first and second) and first != second

    def same_program(self, point: Point, benchmark: str) -> list[Point]:
        """The point itself, and those with its program."""
        known = self._of_all(benchmark) if self.of(point, benchmark) else ()
        return [other for other in known if self.same(point, other, benchmark)] or [point]
