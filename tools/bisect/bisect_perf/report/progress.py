"""Progress on standard error: a live line on a terminal, and plain lines in a log."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.cells import cell_len
from rich.console import Console
from rich.status import Status
from rich.text import Text

from bisect_perf.model import Outlook, Pair, Point, named_beside, stretch
from bisect_perf.model.samples import Measured, Sample, has_failed, has_value, over_limit
from bisect_perf.report.phrases import count, quantity, times
from bisect_perf.report.titles import with_titles
from bisect_perf.system.text import last_line, printable

_QUIET_SECONDS = 10.0  # While neither the stage nor the range changes, a log gets a sign of life this seldom.
_RECENT_BLOCKS = 8  # The pace is that of these last few, since points differ in cost and the first include builds.
_MOST_VALUES = 3  # Of one process. More would not fit on a line.
_SPINNER_CELLS = 2


def _roughly(seconds: float) -> str:
    return f"{max(5, 5 * round(seconds / 5))} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def _shown(sample: Sample) -> str:
    return (
        "≥ " * over_limit(sample) + quantity(sample.value, sample.unit)
        if has_value(sample)
        else last_line(sample.reason)
    )


class Progress:
    """Shows what a command is doing and how its search stands. With no console, it is silent."""

    def __init__(self, console: Console | None = None, status: Status | None = None) -> None:
        self._console, self._status = console, status
        self.started = self._logged = self._waiting_since = time.monotonic()
        self._pace: deque[tuple[float, int]] = deque(maxlen=_RECENT_BLOCKS)  # Each block's wall seconds and processes.
        self._failed: set[Point] = set()
        self.titles: Mapping[str, str] = {}
        self._begin("", Outlook())

    def _begin(self, stage: str, outlook: Outlook) -> None:
        self._stage, self._outlook, self._processes, self._latest = stage, outlook, 0, ""
        self._ranges: set[Pair | None] = {None, outlook.left}
        self._due = 0.0  # When the stage is expected to end.

    def _expect(self, processes: int | None) -> None:
        """An estimate that wavered would tell nothing, so it only counts down, until it has passed."""
        if processes and self._pace:
            now, (seconds, taken) = time.monotonic(), map(sum, zip(*self._pace, strict=True))
            due = now + processes * seconds / taken
            self._due = min(due, self._due) if self._due > now else due

    def _log(self, text: str, style: str = "dim") -> None:
        if self._console:
            self._logged = time.monotonic()
            minutes, seconds = divmod(int(self._logged - self.started), 60)
            text = printable(with_titles(text, self.titles))
            self._console.print(Text(f"[{minutes:2}:{seconds:02}] {text}", style=style), soft_wrap=True)

    def _standing(self, *, with_stage: bool = True, with_ends: bool = True) -> str:
        """The stage with its outlook, or with the latest values where the search says nothing."""
        outlook, parts = self._outlook, []
        ends = stretch(*outlook.left) if outlook.left and with_ends else ""
        if outlook.trying and outlook.left:
            names = (named_beside(point, outlook.left[point == outlook.left[0]]) for point in outlook.trying)
            parts.append(f"trying {' and '.join(dict.fromkeys(names))}")
        left = [f"{count(outlook.changes, 'candidate')} left"] if outlook.changes and outlook.changes > 1 else []
        left += [ends] if ends and not (with_stage and ends in self._stage) else []
        parts += [" in ".join(left)] if left else []
        parts += [f"{times(outlook.ratio)} so far"] if outlook.ratio else []
        if (seconds := self._due - time.monotonic()) > 0:
            parts.append(f"perhaps {_roughly(seconds)} more for this")
        if not parts and self._processes:
            parts = [count(self._processes, "run"), self._latest]
        return printable(" · ".join(filter(None, [self._stage * (with_stage or not parts), *parts])))

    def __rich__(self) -> Text:
        """The live line, whenever it is redrawn. The stage is on the line above, so it goes first if room is short."""
        assert self._console
        width = self._console.width - _SPINNER_CELLS
        lines = [self._standing(), self._standing(with_stage=False)]
        briefest = self._standing(with_stage=False, with_ends=False)
        text = Text(next((line for line in lines if cell_len(line) <= width), briefest).replace("\n", " "))
        text.truncate(width, overflow="ellipsis")
        return text

    def _show(self, *, changed: bool) -> None:
        if self._status:
            self._status.update(self)
        elif self._console and (changed or time.monotonic() - self._logged >= _QUIET_SECONDS):
            self._log(self._standing())

    def stage(self, text: str) -> None:
        if text != self._stage:
            self.measuring(text, Outlook())

    def measuring(self, purpose: str, outlook: Outlook) -> None:
        """Processes are about to start."""
        is_new = purpose != self._stage
        if is_new:
            self._begin(purpose, outlook)
            if self._status:
                self._log(purpose)
        # Noise can move a range back and forth, so each is logged once.
        changed = is_new or outlook.left not in self._ranges
        self._ranges.add(outlook.left)
        self._outlook, self._waiting_since = outlook, time.monotonic()
        self._expect(outlook.processes_to_go)
        self._show(changed=changed)

    def measured(self, purpose: str, samples: Sequence[Sample]) -> None:
        """One block has ended."""
        self.stage(purpose)
        if not (processes := len({sample.run for sample in samples})):
            return
        now = time.monotonic()
        self._pace.append((now - self._waiting_since, processes))
        self._waiting_since, self._processes = now, self._processes + processes
        taken = [sample for sample in samples if has_value(sample) or has_failed(sample)]
        if last := [sample for sample in taken if sample.run == taken[-1].run][:_MOST_VALUES]:
            self._latest = f"{last[0].point}: {', '.join(dict.fromkeys(map(_shown, last)))}"
        for sample in taken:
            if not isinstance(sample, Measured) and sample.point not in self._failed and not self._status:
                self._failed.add(sample.point)
                self._log(f"  {sample.point}: {last_line(sample.reason).removeprefix(f'{sample.point} ')}")
        self._show(changed=False)

    def event(self, state: str, text: str) -> None:
        """A lasting line about a step. People grep for the state `confirmed`, so no other line says that word."""
        self._log(f"{state}: {text}", "bold" if state == "confirmed" else "")


@contextmanager
def live() -> Iterator[Progress]:
    console = Console(stderr=True)
    if console.is_terminal and not console.is_dumb_terminal:
        # It redraws seldom, because it shares the machine with the timings.
        with console.status("starting", refresh_per_second=2, speed=0.2) as status:
            yield Progress(console, status)
    else:
        yield Progress(console)
