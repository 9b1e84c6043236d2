"""Numbers and lists, in words."""

from collections.abc import Collection, Sequence

from bisect_perf.model import Change
from bisect_perf.report.document import Table

_SCALES = {
    "seconds": ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "bytes": ((2.0**30, "GiB"), (2.0**20, "MiB"), (2.0**10, "KiB"), (1.0, "B")),
}
_DIRECTIONS = {"seconds": ("slower", "faster"), "bytes": ("more memory", "less memory")}
_ABOUT_EQUAL = 0.1


def _number(value: float) -> str:
    return f"{value:.0f}" if value >= 99.5 else f"{value:.1f}" if value >= 9.95 else f"{value:.3g}"


def quantity(value: float, unit: str) -> str:
    scales = _SCALES.get(unit, ((1.0, ""),))
    scale, name = next((each for each in scales if value >= each[0]), scales[-1])
    return f"{_number(value / scale)} {name}".strip()


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if 0.1 <= ratio < 9.95 else f"{_number(ratio)}×"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return " ".join([*[f"{minutes} min"] * bool(minutes), *[f"{rest} s"] * bool(rest or not minutes)])


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def interval_text(interval: tuple[float, float | None]) -> str:
    low, high = interval
    if high is None:
        return f"{times(low)} or more" if low else "too few runs"
    return f"{times(low)[:-1]}–{times(high)}" if low else f"{times(high)} or less"


def size(change: Change) -> str:
    """As in `2.50× slower`, or `3.00× less memory`."""
    more, less = _DIRECTIONS.get(change.unit, ("higher", "lower"))
    if times(change.factor) == times(1.0):
        return "none"
    return f"{times(change.factor)} {more if change.ratio >= 1 else less}"


def compared(ratio: float) -> str:
    """How a cost compares with another, which follows. It may be a time or an amount of memory."""
    if abs(ratio - 1) < _ABOUT_EQUAL:
        return "about as good as"
    return f"about {times(max(ratio, 1 / ratio))} {'worse' if ratio > 1 else 'better'} than"


def change_cells(change: Change | None, is_rate: bool = False) -> tuple[str, ...]:
    if change is None:
        return ("", "", "", "")
    costs = (change.before, change.after)
    values = (f"{_number(1 / cost)}/s" if is_rate and cost else quantity(cost, change.unit) for cost in costs)
    return (*values, size(change), interval_text((change if change.ratio >= 1 else change.inverted()).interval))


CHANGE_HEADER = ("benchmark", "before", "after", "change", "95% interval")


def change_table(changes: Sequence[Change], rates: Collection[str] = ()) -> Table:
    return Table(CHANGE_HEADER, tuple((c.benchmark, *change_cells(c, c.benchmark in rates)) for c in changes))
