"""Looking for whatever would spoil a comparison of timed runs. `probe/checks.py` does the watching."""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bisect_perf.environments.builder import INSTALL_REFUSED
from bisect_perf.errors import InputError
from bisect_perf.measure.isolation.sandbox import Isolation
from bisect_perf.model import Point
from bisect_perf.model.environment import Environment
from bisect_perf.model.samples import Inspected
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.system.text import last_line, printable
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.printed import memory_line

_BEYOND_A_VIEW = (os.strerror(errno.EXDEV), os.strerror(errno.EOVERFLOW))
"""A view cannot rename a folder that it has not copied, nor copy a file of another group."""
_DEEPEST_IN_HOME, _MOST_IN_HOME = 3, 20_000  # Deep enough for `.cache/tool/file`, and quick in any home.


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


def check(
    run: Callable[[Sequence[str]], Outcome], environment: Environment, isolation: Isolation, cache: Path
) -> Inspected:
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
    return Inspected(
        environment.point,
        LISTING,
        swallowed=outcome.swallowed(),
        # An application's own code may lie in its script, and not in what it installs.
        ran_revision=environment.is_application or str(environment.revision) in _named(outcome, "ran"),
        ran_installed_code=bool(outcome.of("ran")),
        written=tuple(written),
        state=tuple(state),
        inputs=tuple(sorted(_named(outcome, "input"))),
        outputs=tuple(sorted(_named(outcome, "output"))),
        platform=next((event["platform"] for event in outcome.of("device")), None) or "",
        installs=INSTALL_REFUSED in outcome.finished.output,
        last_line=last_line(outcome.finished.output),
        memory_line=last_line(memory_line(outcome.finished.output)),
    )


def notes_on(point: Point, seen: Sequence[Inspected]) -> Iterator[Note]:
    """What a point's inspections, one for each of the workload's processes, have to tell the user."""
    if any(each.installs for each in seen):
        yield notes.InstallIgnored()
    if point.revision and not any(each.ran_revision for each in seen):
        yield notes.CodeNeverRan(point.revision.package)
    elif (point.revision or point.pins) and not any(each.ran_installed_code for each in seen):
        yield notes.CodeNeverRan("the environment under test")
    if state := dict.fromkeys(path for each in seen for path in each.state):
        yield notes.LeavesState([*state])
    for platform in {each.platform for each in seen} - {"", point.device}:
        yield notes.OtherDevice(platform, point.device)
