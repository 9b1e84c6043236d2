"""Choosing how each benchmark is timed, and how many processes live at once, from the trial runs of the ends."""

import math
from collections.abc import Sequence
from dataclasses import replace

from bisect_perf.model import PAIRED, Method, Sample
from bisect_perf.search.requests import Settings
from bisect_perf.stats.noise import PLAIN_TO_SEE

_LONGEST_SLICED_SECONDS = 0.5  # With longer calls, a pair's slices lie too far apart to meet the same machine.
_SEEN_IN_TURN = math.log(1.2)  # The smallest step that unpaired samples settle in a reasonable number of processes.
_SHOWN_BY_A_TRIAL = math.log(1.5)  # One run a side seldom differs this much by chance.
_DEAR_SECONDS = 1.0  # A plain difference may be several small steps, so quicker processes are paired all the same.
_MOST_AT_ONCE = 4  # With the anchor that makes five, whose slices still come round within a tenth of a second.
_SPARE_MEMORY = 1.25  # Revisions between the ends may need more than either.


def _method(trials: Sequence[Sample], smallest: float) -> Method:
    """Sharing one core costs a process for the anchor and idles the other cores, which a plain step is not worth."""
    allowed = {"in turn" if trial.error or trial.lower_bound else trial.allows for trial in trials}
    if allowed == {"slices"} and max(trial.value for trial in trials) <= _LONGEST_SLICED_SECONDS:
        return "slices"
    if allowed == {"one core"}:
        is_plain = smallest >= _SEEN_IN_TURN and _spread(trials) >= _SHOWN_BY_A_TRIAL
        return "side by side" if is_plain and max(trial.seconds for trial in trials) >= _DEAR_SECONDS else "one core"
    return "in turn"


def _spread(trials: Sequence[Sample]) -> float:
    values = [trial.value for trial in trials if not trial.error and trial.value > 0]
    return math.log(max(values) / min(values)) if values else 0.0


def most_alive(trials: Sequence[Sample], memory: int | None) -> int:
    """How many processes like these may live at one time, under the cap that they share."""
    peak = _SPARE_MEMORY * max((trial.peak for trial in trials), default=0.0)
    return min(_MOST_AT_ONCE + 1, int(memory // peak)) if memory and peak else _MOST_AT_ONCE + 1


def with_methods(
    settings: Settings, benchmarks: Sequence[str], trials: Sequence[Sample], memory: int | None, runs_whole: bool
) -> Settings:
    """`trials` are those of both ends, and `memory` is the cap that all live processes share."""
    room = most_alive(trials, memory)
    if not settings.may_pair or not benchmarks or room < 2:
        return replace(settings, together=1)
    by_name = {name: [trial for trial in trials if trial.benchmark == name] for name in benchmarks}
    chosen = {name: _method(each, settings.smallest) for name, each in by_name.items()}
    if runs_whole:  # All that a script yields comes from one run.
        chosen = dict.fromkeys(chosen, min(chosen.values(), key=["in turn", "one core", "side by side"].index))
    if not (methods := {name: method for name, method in chosen.items() if method != "in turn"}):
        return settings
    # Beside paired values, a trial's own noise would mislead a search for small steps, unless the ends are far apart.
    paired = [name for name in methods if methods[name] in PAIRED and settings.smallest < _SEEN_IN_TURN]
    noisier = {name for name in paired if _spread(by_name[name]) < PLAIN_TO_SEE}
    most = room - 1
    return replace(
        settings,
        methods=methods,
        together=min(2, most),
        most_together=most,
        hints=tuple(hint for hint in settings.hints if hint.benchmark not in noisier),
    )
