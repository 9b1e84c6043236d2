"""Progress on standard error: a live line on a terminal, and plain lines in a log."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from rich.console import Console
from rich.status import Status
from rich.text import Text

from bisect_perf.model import Sample
from bisect_perf.report.phrases import quantity
from bisect_perf.system.text import last_line, printable


class Progress:
    """Shows what a command is doing and what it has measured. With no console, it is silent."""

    def __init__(self, console: Console | None = None, status: Status | None = None) -> None:
        self._console, self._status = console, status
        self.started, self._stage = time.monotonic(), ""

    def _log(self, text: str) -> None:
        if self._console:
            minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
            self._console.print(Text(f"[{minutes:2}:{seconds:02}] {printable(text)}", style="dim"), soft_wrap=True)

    def stage(self, text: str) -> None:
        if text != self._stage:
            self._stage = text
            self._log(text)
            if self._status:
                self._status.update(Text(printable(text)))

    def measured(self, purpose: str, samples: Sequence[Sample]) -> None:
        self.stage(purpose)
        for _, group in groupby((sample for sample in samples if not sample.skipped), lambda sample: sample.run):
            shown = list(group)
            values = (last_line(s.error) or "≥ " * s.lower_bound + quantity(s.value, s.unit) for s in shown[:6])
            line = f"{shown[0].point}: {', '.join(dict.fromkeys(values))}"
            if self._status:
                self._status.update(Text(printable(f"{purpose} · {line}")))
            else:
                self._log(f"  {line}")


@contextmanager
def live() -> Iterator[Progress]:
    console = Console(stderr=True)
    if console.is_terminal and not console.is_dumb_terminal:
        # It redraws seldom, because it shares the machine with the timings.
        with console.status("starting", refresh_per_second=2, speed=0.2) as status:
            yield Progress(console, status)
    else:
        yield Progress(console)
