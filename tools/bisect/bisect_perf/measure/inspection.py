"""The inspection of a revision: a run that is watched and not timed. `probe/checks.py` does the watching."""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bisect_perf.environments.builder import INSTALL_REFUSED, Environment
from bisect_perf.errors import InputError
from bisect_perf.measure.isolation.sandbox import Isolation
from bisect_perf.model import Point, Sample, Survived
from bisect_perf.system.text import last_line, printable, some
from bisect_perf.workloads.outcome import Outcome

_BEYOND_A_VIEW = (os.strerror(errno.EXDEV), os.strerror(errno.EOVERFLOW))
"""A view cannot rename a folder that it has not copied, nor copy a file of another group."""
_DEEPEST_IN_HOME, _MOST_IN_HOME = 3, 20_000  # Deep enough for `.cache/tool/file`, and quick in any home.


@dataclass(frozen=True)
class Inspection:
    survived: tuple[Survived, ...]
    ran_revision: bool
    ran_installed_code: bool
    written: tuple[str, ...]
    """The files that it left where the next process finds them."""
    state: tuple[str, ...]
    """Those of them that the next process used, and did not simply write again."""
    device: str
    installs: bool
    last_line: str

    def sample(self, point: Point, benchmark: str) -> Sample:
        ignored = "The reproducer tries to install packages, which was ignored. Add what it needs with --with."
        return Sample(
            point,
            benchmark,
            error="only inspected",
            skipped=True,
            survived=self.survived,
            note=ignored if self.installs else "",
            # Processes that fail in part, or write to the same files, could get in each other's way.
            allows="in turn" if self.survived or self.written else "slices",
            last_line=self.last_line,
        )


def _named(outcome: Outcome, kind: str) -> set[str]:
    return {event["what"] for event in outcome.of(kind)}


def _refuse_harm(outcome: Outcome) -> None:
    for path in map(printable, _named(outcome, "moves in")):
        problem = f"The reproducer moves {path} into a folder that is discarded after each run. It was stopped first."
        raise InputError(problem, "Move the file there yourself, or have the reproducer copy it.")
    for path in map(printable, _named(outcome, "reaches the folder")):
        problem = (
            f"The reproducer changes {path} by a path that leads out of its copy of the folder, "
            "and no copy-on-write view can be had. It was stopped first."
        )
        raise InputError(problem, "Use a relative path, or allow it with --share and that file's folder.")


def _hidden_in_home(isolation: Isolation, cache: Path) -> set[str]:
    """Where programs keep their caches. An audit hook sees only what Python writes, so this is listed too."""
    level = [path for path in isolation.home.glob(".*") if isolation.home_is_real]
    found = set(map(str, level))
    for _ in range(_DEEPEST_IN_HOME - 1):
        level = [each for folder in level if folder != cache.parent for each in folder.glob("*")][:_MOST_IN_HOME]
        found.update(map(str, level))
    return {path for path in found if not cache.is_relative_to(path)}


def _times(paths: Sequence[str]) -> dict[str, int]:
    found = {}
    for path in paths:
        with suppress(OSError):
            found[path] = os.lstat(path).st_ctime_ns
    return found


def inspect(
    run: Callable[[Sequence[str]], Outcome], environment: Environment, isolation: Isolation, cache: Path
) -> Inspection:
    """`run` makes one watched process, which is told of the files that an earlier one left."""
    in_home = _hidden_in_home(isolation, cache)
    _refuse_harm(outcome := run(()))
    said = f"{outcome.finished.output} {outcome.events}"
    if not isolation.copies and any(error in said for error in _BEYOND_A_VIEW):
        isolation.use_copies()
        _refuse_harm(outcome := run(()))

    left = _times(sorted(_named(outcome, "wrote") | (_hidden_in_home(isolation, cache) - in_home)))
    written = [path for path in left if not any(other.startswith(path + os.sep) for other in left)]
    state = []
    if written or isolation.moved.is_in_doubt:
        # A second run tells a cache from a log or a result, which it writes again without reading it.
        read, times = _named(run(written), "read"), _times(written)
        state = [path for path in written if path in read or times.get(path) == left[path]]
    return Inspection(
        outcome.survived(),
        str(environment.revision) in _named(outcome, "ran"),
        bool(outcome.of("ran")),
        tuple(written),
        tuple(state),
        next((event["platform"] for event in outcome.of("device")), None) or "",
        INSTALL_REFUSED in outcome.finished.output,
        last_line(outcome.finished.output),
    )


def gaps(inspections: Sequence[Inspection], environment: Environment) -> Iterator[str]:
    """What a revision's inspections, one for each of the workload's processes, hold against `no-change`."""
    point = environment.point
    hint = "Have the reproducer use it, through the `python` that is on the PATH."
    if point.revision and not environment.is_application and not any(each.ran_revision for each in inspections):
        yield f"No code of {point.revision.package} was seen to run. {hint}"
    elif (point.revision or point.pins) and not any(each.ran_installed_code for each in inspections):
        yield f"No code of the environment under test was seen to run. {hint}"
    if state := [printable(path) for each in inspections for path in each.state]:
        yield (
            f"One run leaves {some(state, 3)} for the next, which may hide a slowdown. "
            "Remove that, and have the reproducer keep it in its working folder."
        )
    for device in {each.device for each in inspections} - {"", point.device}:
        yield f"JAX ran on the {device.upper()}, and not on the {point.device.upper()}. Give --device {device}."
