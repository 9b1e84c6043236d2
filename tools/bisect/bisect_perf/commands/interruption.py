"""How `find`, `deps` and `compare` end when they are interrupted: with a report, whenever it happens."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from bisect_perf.options import Options, command_line
from bisect_perf.pipeline.verdict import INTERRUPTED
from bisect_perf.report.model import Interrupted, Report
from bisect_perf.report.progress import Progress
from bisect_perf.system import interrupts
from bisect_perf.system.text import printable


@contextmanager
def interruptible(command: str, operands: Sequence[str], options: Options, progress: Progress) -> Iterator[ExitStack]:
    """Hold interrupts, and give a stack for what the command opens.

    An interrupt that the command lets through came before anything was measured, so its report has only the question.
    """
    *package, good, bad = map(printable, operands)
    with interrupts.held(), ExitStack() as stack:
        try:
            yield stack
        except Interrupted:
            raise
        except KeyboardInterrupt:
            report = Report(
                verdict="inconclusive",
                package=package[0] if package else None,
                good=good,
                bad=bad,
                fixes=options.fixes,
                min_change=options.min_change,
                seed=options.seed,
                warnings=(INTERRUPTED,),
                command=command_line(operands, options, command),
                seconds=time.monotonic() - progress.started,
            )
            raise Interrupted(report) from None


def delivered(report: Report) -> Report:
    """A program that calls us must still see its user's Ctrl-C, so after one the report travels in the exception."""
    if interrupts.asked():
        raise Interrupted(report)
    return report
