"""Numbers and lists, in words."""

from collections.abc import Sequence

from bisect_perf.model import Change
from bisect_perf.report.document import Table

_SCALES = {
    "seconds": ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "bytes": ((2.0**30, "GiB"), (2.0**20, "MiB"), (2.0**10, "KiB"), (1.0, "B")),
}


def _number(value: float) -> str:
    return f"{value:.0f}" if value >= 99.5 else f"{value:.1f}" if value >= 9.95 else f"{value:.3g}"


def quantity(value: float, unit: str) -> str:
    scales = _SCALES.get(unit, ((1.0, ""),))
    size, name = next((scale for scale in scales if value >= scale[0]), scales[-1])
    return f"{_number(value / size)} {name}".strip()


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if 0.1 <= ratio < 9.95 else f"{_number(ratio)}×"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def interval_text(interval: tuple[float, float | None]) -> str:
    low, high = interval
    if high is None:
        return f"{times(low)} or more" if low else "unknown"
    return f"{times(low)[:-1]}–{times(high)}" if low else f"{times(high)} or less"


def change_cells(change: Change | None) -> tuple[str, ...]:
    if change is None:
        return ("", "", "", "")
    return (
        quantity(change.before, change.unit),
        quantity(change.after, change.unit),
        times(change.ratio),
        interval_text(change.interval),
    )


CHANGE_HEADER = ("benchmark", "before", "after", "ratio", "95% interval")


def change_table(changes: Sequence[Change]) -> Table:
    return Table(CHANGE_HEADER, tuple((change.benchmark, *change_cells(change)) for change in changes))
