"""Read the times that a script prints, from its merged standard output and error.

Text enters, and a `Reading` for each time or rate leaves. Of the package, it imports `errors` and `model`.

It reads numbers with a unit of time or a rate, numbers that their label calls a time, `timeit`'s summaries,
`0:00:01.23`, tables of label, size and time, the last rate of each progress bar, and bare numbers: one that is
all the script printed, or many in a row. Warnings and the log lines of JAX and XLA are not the script's. In doubt
nothing is read, since wall time is a safe substitute and a result taken for a time is not.

A key holds the label's words and sizes, and no version, result or count, so it is the same on every version
of a package. Numbered calls, and five or more times under one label, become `<label> (first call)` and
`<label> (steady state)`, the mean of the rest. Other repeats become `<label> #1`, `<label> #2`.

Output above MAX_OUTPUT characters is refused, and lines above MAX_LINE are passed over. The work is linear.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from bisect_perf.errors import InputError
from bisect_perf.model.samples import Printed
from bisect_perf.workloads.printed import bars, tables
from bisect_perf.workloads.printed.labels import Label, keys_for
from bisect_perf.workloads.printed.lines import UNITS, PrintedTime, bare_time, is_version, rounding, times_in

MAX_OUTPUT = 2**20  # This and the next bound the time that reading takes, whatever a script prints.
MAX_LINE = 1000
_SERIES = 5  # So many times under one label come from a loop. Fewer may be different measurements.
_GROWTH = 2  # Of a loop's late times over its early ones. A machine's drift seldom reaches this.
STEADY, LAST = " (steady state)", " (last call)"

_MEMORY = re.compile(r"(?i:mem|rss|peak|alloc|heap).{0,60}?\d ?[kKMGT]i?B\b|\d ?[kKMGT]i?B (of )?(?i:mem|rss|ram|peak)")
_DECLARING = {"took", "takes", "taken", "elapsed"}
_ANSI = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]")
_WARNING = re.compile(r":\d++: \w*Warning: ")
_NOISE = re.compile(
    r"""
      ^[IWEF]\d{4}\ \d\d:\d\d | \.(?:cc|cpp|h):\d++\]    # absl and XLA
    | \b(?:WARNING|WARN|ERROR|CRITICAL)\b | Warning: | \bjax\._src\. | ^No\ GPU/TPU | ^An\ NVIDIA\ GPU
    | ^CPU\ times: | ^The\ slowest\ run\ took | ^Compiler\ time:    # IPython's asides
    """,
    re.VERBOSE,
)
_TIMESTAMP = re.compile(
    r"(?:\d{4}[-/]\d\d[-/]\d\d[ T]|^\[?(?=\d\d:\d\d:\d\d\S*+ +\S))"
    r"\d\d:\d\d:\d\d(?:[.,]\d++)?(?:Z|[+-][\d:]++)?"
)
_MOMENT = re.compile(r"\d\d?:\d\d:\d\d(?:[.,]\d++)?")
_ADDRESS = re.compile(r"\b0x[\da-f]{6,}")
_MEASURED = re.compile(rf"\d[\d,]*+(?:\.\d[\de+-]*+|e-\d++|(?= ?(?:{'|'.join(UNITS)}|\w+/s)\b)) ?[\w/]*+")
_TIMEIT_COUNTS = re.compile(r"[\d,]++ (?:loop|run)s?")
_LOG_LEVEL = re.compile(r"^.{0,60}?\b(?:INFO|DEBUG)\b(?::[\w.]++:)?[\s\]|:-]*+")


@dataclass(frozen=True)
class Reading:
    """A time in "seconds" or a rate in "per second", and the line that it was read from."""

    value: float
    unit: str
    higher_is_better: bool
    line: str
    source: Printed | None = field(default=None, compare=False)
    last: "Reading | None" = field(default=None, compare=False)
    """Of a steady state, its last call."""


def memory_line(output: str) -> str:
    """The first line in which the script itself gives an amount of memory, if there is one."""
    return next((line for text, line in _own_lines(_lines(output[-MAX_OUTPUT:])) if _MEMORY.search(text)), "")


def read_times(output: str) -> dict[str, Reading]:
    """The times and rates in `output`, under keys that do not depend on the package's version."""
    return {key: reading for name, times in _by_label(output).items() for key, reading in _keyed(name, *times)}


def own_label(key: str, line: str) -> str:
    """A key as a person would say it. In a line of `name=value` pairs, a time's label is its own name."""
    label, which = re.split(r"(?= \((?:first call|steady state|last call)\)$| #\d+$|$)", key, maxsplit=1)
    *others, last = label.split()
    if line.count("=") > 1 and re.search(rf"\b{re.escape(last)} ?=", line):
        label = " ".join([last, *(word for word in others if "=" in word)])
    if last == "rate" and bars.is_bar(line):
        label += " on the progress bar"
    return label + which.replace(STEADY, " (later calls)")


def without_times(output: str) -> str:
    """The lines that may hold results, less all that differs between two runs that compute the same."""
    timed = {time.line for time in _times(output)}
    kept = []
    for text, line in _own_lines(bars.take_bars(_lines(output))[1]):
        text = _ADDRESS.sub("", _MOMENT.sub("", text))
        if line in timed:
            text = _MEASURED.sub("", _TIMEIT_COUNTS.sub("", text))
        kept += [text] if line not in timed or re.search(r"\d", text) else []
    return "\n".join(kept)


def _times(output: str) -> list[PrintedTime]:
    rates, rest = bars.take_bars(_lines(output))
    lines = list(_own_lines(rest))
    found = [time for text, line in lines for time in times_in(text, line)]
    timed = {time.line for time in found}
    found += tables.times_in([(text, line) for text, line in lines if line not in timed])
    return (found or _bare_numbers(lines)) + rates


def _lines(output: str) -> list[str]:
    if len(output) > MAX_OUTPUT:
        raise InputError(
            f"The script printed more than {MAX_OUTPUT:,} characters, too many to search for times.",
            hint="Make it print less, or pass --metric wall.",
        )
    return [line for line in _ANSI.sub("", output).splitlines() if line.strip() and len(line) <= MAX_LINE]


def _own_lines(lines: list[str]) -> Iterator[tuple[str, str]]:
    """What the script itself printed: each line without its logging prefix, and as it stood."""
    after_warning = False
    for line in lines:
        quotes_source = after_warning and line.startswith("  ")
        after_warning = bool(_WARNING.search(line))
        if not (quotes_source or _NOISE.search(line)):
            yield _LOG_LEVEL.sub("", _TIMESTAMP.sub("", line)).strip(), line.strip()


def _bare_numbers(lines: list[tuple[str, str]]) -> list[PrintedTime]:
    """Those that are all the script said, or else the longest row of them, if it is long enough to be a loop's."""
    said = [(text, line) for text, line in lines if not is_version(text)]
    rows = [[*row] for is_number, row in groupby(said, lambda each: bool(bare_time(each[0]))) if is_number]
    row = max(rows, key=len, default=[])
    return [
        PrintedTime(Label.parse(""), bare_time(text) or 0.0, line, rounding(text), is_bare=True)
        for text, line in (row if len(row) >= _SERIES or len(row) == len(said) == 1 else ())
    ]


def _by_label(output: str) -> dict[str, tuple[list[PrintedTime], bool]]:
    """The times under each label, and whether the label numbers them as calls."""
    groups: dict[str, list[PrintedTime]] = defaultdict(list)
    found, numbered = _times(output), set()
    for time, key in zip(found, keys_for([time.label for time in found]), strict=True):
        name = f"{key.text} rate".strip() if time.is_rate else key.text or "time"
        groups[name].append(time)
        if key.numbered:
            numbered.add(name)
    return {name: (times, name in numbered) for name, times in groups.items()}


def _mean(times: list[PrintedTime]) -> PrintedTime:
    """Repeated calls cost their mean, which for rates is the harmonic one."""
    sign = -1 if times[0].is_rate else 1
    total = sum(time.value**sign for time in times)
    rounded = sum(time.rounding * time.value**sign for time in times) / total
    return replace(times[-1], value=(total / len(times)) ** sign, rounding=rounded)


def _grows(times: list[PrintedTime]) -> bool:
    """Do most calls cost more than the one before, and the last two much more than the first half?"""
    costs = [1 / time.value if time.is_rate else time.value for time in times]
    rising = sum(earlier < later for earlier, later in pairwise(costs))
    if len(costs) < _SERIES - 1 or rising < 2 * (len(costs) - 1) / 3:
        return False
    return min(costs[-2:]) >= _GROWTH * statistics.median(costs[: len(costs) // 2])


def _reading(time: PrintedTime, among: int = 1, total: float = 0.0, grows: bool = False) -> Reading:
    declared = time.is_rate or time.is_summary or _DECLARING.intersection(map(str.lower, time.label.words))
    source = Printed(
        time.line, "declared" if declared else "bare" if time.is_bare else "unit", among, time.rounding, total, grows
    )
    return Reading(time.value, "per second" if time.is_rate else "seconds", time.is_rate, time.line, source)


def _keyed(name: str, times: list[PrintedTime], numbered: bool) -> Iterator[tuple[str, Reading]]:
    first, *rest = times
    if not rest:
        yield name, _reading(first)
    elif not first.is_summary and (numbered or len(times) >= _SERIES):
        total = sum(time.value for time in times)
        yield f"{name} (first call)", _reading(first, 1 if numbered else len(times), total)
        steady = _reading(_mean(rest), total=total, grows=_grows(rest))
        yield name + STEADY, replace(steady, last=_reading(rest[-1], len(times), total))
    else:
        yield from ((f"{name} #{place}", _reading(time, len(times))) for place, time in enumerate(times, 1))
