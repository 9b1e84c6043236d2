"""Follow tqdm-like progress bars through their frames. Bars of bytes are downloads, and not read."""

import re
from dataclasses import dataclass

from bisect_perf.workloads.printed.labels import Label
from bisect_perf.workloads.printed.lines import PrintedTime, rounding

_CLOCK = r"\d{1,6}(?::\d\d){1,2}"
_STATUS = re.compile(
    rf"""
    \[(?P<elapsed>{_CLOCK})(?:<(?:{_CLOCK}|\?))?,\ *+
    (?:\?|(?P<rate>\d{{1,15}}(?:\.\d{{1,9}})?))\ ?(?:(?P<inverse>s/)[^\],]*+|(?P<unit>[^\],/]{{0,30}}+)/s)
    [^\]]*+\]?
    """,
    re.VERBOSE,
)
_METER = re.compile(r"(?<!\d)\d++%\||(?<![\w.])[\d.]++[^\s\d]*+[\d.kMG]*+(?: \w++)? *+$")
_SCALED = re.compile(r"([kMG]) ?(?:it|step|sample|tok|row|op|img|ex|call|line)")
_SCALES = {"k": 1e3, "M": 1e6, "G": 1e9}


@dataclass(frozen=True)
class _BarFrame:
    label: Label
    elapsed: int
    rate: float | None
    rounding: float
    line: str
    rest: str

    @classmethod
    def parse(cls, line: str) -> "_BarFrame | None":
        status = _STATUS.search(line)
        if not status:
            return None
        before = line[: status.start()]
        meter = _METER.search(before)
        return cls(
            label=Label.parse(before[: meter.start()] if meter else before),
            elapsed=_seconds(status["elapsed"]),
            rate=_rate(status),
            rounding=rounding(status["rate"] or "0"),
            line=line.strip(),
            rest=line[status.end() :],
        )


def is_bar(line: str) -> bool:
    return _BarFrame.parse(line) is not None


def take_bars(lines: list[str]) -> tuple[list[PrintedTime], list[str]]:
    """The last rate of each bar, and the text that belongs to no bar."""
    frames = [_BarFrame.parse(line) for line in lines]
    rates = [
        PrintedTime(last.label, last.rate, last.line, last.rounding, is_rate=True)
        for *_, last in _bars([frame for frame in frames if frame])
        if last.rate
    ]
    rest = (frame.rest if frame else line for frame, line in zip(frames, lines, strict=True))
    return rates, [line for line in rest if line.strip()]


def _bars(frames: list[_BarFrame]) -> list[list[_BarFrame]]:
    """The frames that show a rate, bar by bar. A new bar has no rate yet, or its clock starts again."""
    bars: list[list[_BarFrame]] = []
    running: dict[tuple[str, ...], list[_BarFrame]] = {}
    for frame in frames:
        bar = running.pop(frame.label.words, None)
        if frame.rate:
            if not bar or frame.elapsed < bar[-1].elapsed:
                bar = []
                bars.append(bar)
            bar.append(frame)
            running[frame.label.words] = bar
    return bars


def _rate(status: re.Match[str]) -> float | None:
    number, unit = float(status["rate"] or 0), status["unit"] or ""
    if not number or re.fullmatch(r"[kKMG]?i?B", unit):
        return None
    if status["inverse"]:
        return 1 / number
    scaled = _SCALED.match(unit)
    return number * _SCALES[scaled[1]] if scaled else number


def _seconds(clock: str) -> int:
    seconds = 0
    for part in clock.split(":"):
        seconds = 60 * seconds + int(part)
    return seconds
