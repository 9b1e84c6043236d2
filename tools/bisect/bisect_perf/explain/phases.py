"""Which phase holds the cost, and how often programs were traced, compiled and run."""

import math
from collections.abc import Collection
from typing import get_args

from bisect_perf.explain.contrast import Contrast
from bisect_perf.model import Change
from bisect_perf.report.explanation import Figure, Phase, WindowName

_COUNTED = {"tracing": "traces", "compiling": "compilations", "execution": "executions"}
_SMALLEST_SHARE = 0.2  # A phase that grew by less than this share of the measured change does not account for it.
_FILLING = 0.8  # A phase with this share of a window leaves no room for the change to be in another.
_MOST_INFLATION = 4  # Being observed slows an import, but not by this factor.


def phases(contrast: Contrast) -> dict[WindowName, list[Figure]]:
    found: dict[WindowName, list[Figure]] = {}
    for name in get_args(WindowName):
        fast, slow = contrast.fast.window(name).seconds, contrast.slow.window(name).seconds
        if spent := [phase for phase in get_args(Phase) if fast.get(phase) or slow.get(phase)]:
            found[name] = [contrast.figure(each, fast.get(each, 0), slow.get(each, 0), "seconds") for each in spent]
    return found


def counts(contrast: Contrast) -> list[Figure]:
    fast, slow = (window.counts for window in contrast.windows)
    if not fast and not slow:
        return []
    return [contrast.figure(noun, fast.get(phase, 0), slow.get(phase, 0)) for phase, noun in _COUNTED.items()]


def main_phase(contrast: Contrast, change: Change | None, timed: Collection[str]) -> Phase | None:
    """The longest phase of one side; of two, the one that best accounts for the measured change, if any does.

    If the benchmark is known to time only some phases, it is one of those.
    """
    fast, slow = (window.seconds for window in contrast.windows)
    scores: dict[Phase, float] = {}
    for phase in (each for each in get_args(Phase) if each in timed or not timed):
        old, new = fast.get(phase, 0.0), slow.get(phase, 0.0)
        if contrast.one_sided:
            # Importing is seldom what someone wants to know about, unless there is little else.
            scores[phase] = new / 20 if phase == "import" else new
        elif change and new > old:
            # One process a side is noisy: a long phase that grew a little must not hide a short one that grew a lot.
            likeness = min(1.0, math.log(new / max(old, 1e-9)) / max(abs(math.log(change.ratio)), 0.1))
            grown = abs(change.after - change.before) if change.unit == "seconds" else 0.0
            if phase == "import" and 0 < _MOST_INFLATION * grown < new - old:
                continue  # An import happens once, so what was measured cannot have held this one.
            if new > 1.1 * old and new - old >= _SMALLEST_SHARE * min(grown, sum(slow.values())):
                scores[phase] = (new - old) * likeness**2
    if not scores and change and contrast.window == "steady":
        # Noise hid the change. But that window is all that was measured, so a phase that fills it must hold it.
        scores = {phase: 1.0 for phase in get_args(Phase) if slow.get(phase, 0.0) > _FILLING * sum(slow.values())}
    return max((phase for phase in scores if scores[phase]), key=scores.__getitem__, default=None)
