"""Read times that are printed as rows, with no unit beside them.

Under a header, the columns that it calls times are read. Without one, it takes two or more rows of a label, a
size and one fraction; or three or more of a size and a fraction, where each size is at least twice the last.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from bisect_perf.workloads.printed.labels import RESULT, Label
from bisect_perf.workloads.printed.lines import NUMBER, UNITS, PrintedTime, bare_time, rounding

_CELL = re.compile(r"[^\s|;│]++(?: [(\[]\w++[)\]])?")
_NUMBER = re.compile(rf"-?{NUMBER}")
_TIME_WORDS = {"time", "runtime", "elapsed", "duration", "latency"}
_STEP_WORDS = {"epoch", "step", "iter", "iteration"}


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    line: str

    @classmethod
    def parse(cls, text: str, line: str) -> "_Row":
        is_csv = ", " in text or (text.count(",") > 1 and len(text.split()) == 1)
        return cls(_CELL.findall(text.replace(",", " ") if is_csv else text), line)

    @property
    def ends_in_number(self) -> bool:
        return bool(_NUMBER.fullmatch(self.cells[-1]))


def times_in(lines: list[tuple[str, str]]) -> Iterator[PrintedTime]:
    """The times in the tables among `lines`, each given without and with its logging prefix."""
    every = [_Row.parse(text, line) for text, line in lines if re.search(r"\w", text)]
    header: list[str] = []
    for is_data, group in groupby(every, key=lambda row: row.ends_in_number):
        rows = list(group)
        if not is_data:
            header = rows[-1].cells
        elif any(map(_unit, header)) and len(header) == len(rows[0].cells) > 1:
            yield from _under_header(header, rows)
        elif not any(RESULT.fullmatch(title) for title in header):
            yield from _without_header(rows)


def _unit(title: str) -> float | None:
    """The unit of the column with this title, if it holds times."""
    words = re.findall(r"[^\W_]++", title.lower())
    if words and words[-1] in UNITS and words != ["min"]:
        return UNITS[words[-1]]
    return 1.0 if _TIME_WORDS.intersection(words) else None


def _under_header(header: list[str], rows: list[_Row]) -> Iterator[PrintedTime]:
    units = [_unit(title) for title in header]
    for row in rows:
        if len(row.cells) != len(header):
            continue
        columns = list(zip(header, units, row.cells, strict=True))
        name = " ".join(
            f"{title}={cell}" if cell.isdecimal() else cell
            for title, unit, cell in columns
            if not unit and not RESULT.fullmatch(title)
        )
        label = Label.parse(name)
        for title, unit, cell in columns:
            if unit and (seconds := bare_time(cell, unit)):
                titled = replace(label, words=(*label.words, *title.split()[:1]))
                yield PrintedTime(titled, seconds, row.line, rounding(cell))


def _without_header(rows: list[_Row]) -> Iterator[PrintedTime]:
    timed = [(row, seconds) for row in rows if _is_sized(row) and (seconds := bare_time(row.cells[-1]))]
    labelled = [(row, seconds) for row, seconds in timed if not "".join(row.cells[:-1]).isdecimal()]
    if len(labelled) < 2:
        sizes = [int(row.cells[0]) for row, _ in timed if row.cells[0].isdecimal()]
        if len(sizes) < 3 or not all(0 < 2 * small <= large for small, large in pairwise(sizes)):
            return
    for row, seconds in labelled if len(labelled) > 1 else timed:
        label = Label.parse(" ".join(row.cells[:-1]))
        sized = {place: replace(integer, name="size") for place, integer in label.integers.items()}
        yield PrintedTime(replace(label, integers=sized), seconds, row.line, rounding(row.cells[-1]), is_bare=True)


def _is_sized(row: _Row) -> bool:
    """Whether the last cell follows a size, and nothing in the row says that it is a result."""
    words = re.findall(r"[^\W\d_]++", " ".join(row.cells[:-1]).lower())
    return (
        len(row.cells) > 1
        and bool(re.fullmatch(r"(?:\w{1,20}=)?\d{1,12}:?", row.cells[-2]))
        and not any(RESULT.fullmatch(word) or word in _STEP_WORDS for word in words)
    )
