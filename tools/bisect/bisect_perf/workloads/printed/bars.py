"""Follow tqdm-like progress bars through their frames. Bars of bytes are downloads, and not read."""

import re
from dataclasses import dataclass

from bisect_perf.workloads.printed.labels import Label
from bisect_perf.workloads.printed.lines import PrintedTime

_SETTLING_SECONDS = 3  # A bar's rate is a moving average, which needs a few seconds to steady.
_FAR_SECONDS = 60  # A bar that will end sooner than this is left to finish.

_CLOCK = r"\d{1,6}(?::\d\d){1,2}"
_STATUS = re.compile(
    rf"""
    \[(?P<elapsed>{_CLOCK})(?:<(?P<remaining>{_CLOCK}|\?))?,\ *+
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
    far_from_done: bool
    rate: float | None
    line: str
    rest: str

    @classmethod
    def parse(cls, line: str) -> "_BarFrame | None":
        status = _STATUS.search(line)
        if not status:
            return None
        before, remaining = line[: status.start()], status["remaining"]
        meter = _METER.search(before)
        return cls(
            label=Label.parse(before[: meter.start()] if meter else before),
            elapsed=_seconds(status["elapsed"]),
            far_from_done=not remaining or (remaining != "?" and _seconds(remaining) > _FAR_SECONDS),
            rate=_rate(status),
            line=line.strip(),
            rest=line[status.end() :],
        )


def take_bars(lines: list[str]) -> tuple[list[PrintedTime], list[str]]:
    """The last rate of each bar, and the text that belongs to no bar."""
    frames = [_BarFrame.parse(line) for line in lines]
    rates = [
        PrintedTime(last.label, last.rate, last.line, is_rate=True)
        for *_, last in _bars([frame for frame in frames if frame])
        if last.rate
    ]
    rest = (frame.rest if frame else line for frame, line in zip(frames, lines, strict=True))
    return rates, [line for line in rest if line.strip()]


def ends_in_endless_bar(lines: list[str]) -> bool:
    last = _BarFrame.parse(lines[-1]) if lines else None
    if not last or not last.far_from_done:
        return False
    frames = [frame for line in lines[:-1] if (frame := _BarFrame.parse(line))]
    # Counting from the first rate, not from zero, keeps a first call that compiles from ending the run.
    return any(bar[-1] is last and last.elapsed - bar[0].elapsed >= _SETTLING_SECONDS for bar in _bars([*frames, last]))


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
