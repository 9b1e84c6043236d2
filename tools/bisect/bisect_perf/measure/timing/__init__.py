"""How the processes of a block are timed: a module for each `Strategy`, and the choice among them from trial runs.

Most noise lies in the moment, and not in the process. So a fresh process is timed together with a reference process of
GOOD where that is possible, and its sample is its cost over the reference's. The coin chooses only the fresh process's
revision, so the error bounds hold as they are. Processes take their turns in random order, the reference too, since the
first may pay for cold memory. One at rest is stopped with SIGSTOP, so that its threads cannot spin.

To add one, write its module, and name it in `STRATEGIES` and in `model.samples.Method`.
"""

from collections.abc import Sequence
from dataclasses import replace

from bisect_perf.measure.timing.in_turn import InTurn
from bisect_perf.measure.timing.one_core import OneCore
from bisect_perf.measure.timing.side_by_side import SEEN_UNPAIRED, SideBySide, spread
from bisect_perf.measure.timing.slices import Slices
from bisect_perf.measure.timing.strategy import Strategy
from bisect_perf.model.samples import PAIRED, Block, Measured, Method, Sample, measured
from bisect_perf.search.requests import Settings
from bisect_perf.stats.noise import PLAIN_TO_SEE

STRATEGIES: dict[Method, type[Strategy]] = {each.name: each for each in (Slices, SideBySide, OneCore, InTurn)}
"""The first that suits a benchmark times it. A later one can stand in for an earlier one of the same `work`."""
_MOST_AT_ONCE = 4  # With the reference that makes five, whose slices still come round within a tenth of a second.
_SPARE_MEMORY = 1.25  # Revisions between the ends may need more than either.


def _method(trials: Sequence[Sample], smallest: float) -> Method:
    seen = {trial.work if isinstance(trial, Measured) else "other" for trial in trials}
    able = (each for each in STRATEGIES.values() if each.work is None or seen == {each.work})
    return next(each.name for each in able if each.suits(measured(trials), smallest))


def most_alive(trials: Sequence[Sample], memory: int | None) -> int:
    """How many processes like these may live at one time, under the cap that they share."""
    peak = _SPARE_MEMORY * max((trial.peak for trial in measured(trials)), default=0.0)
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
        chosen = dict.fromkeys(chosen, max(chosen.values(), key=list(STRATEGIES).index))
    if not (methods := {name: method for name, method in chosen.items() if method != InTurn.name}):
        return settings
    # Beside paired values, a trial's own noise would mislead a search for small steps, unless the ends are far apart.
    paired = [name for name in methods if methods[name] in PAIRED and settings.smallest < SEEN_UNPAIRED]
    noisier = {name for name in paired if spread(measured(by_name[name])) < PLAIN_TO_SEE}
    most = room - 1
    return replace(
        settings,
        methods=methods,
        together=min(2, most),
        most_together=most,
        hints=tuple(hint for hint in settings.hints if hint.benchmark not in noisier),
    )


def planned(block: Block, names: Sequence[str], runs_whole: bool) -> dict[str, Strategy]:
    """A strategy for each benchmark of one process. A script's all come from one run, and so are timed alike."""
    methods = dict(block.methods) if not runs_whole or dict(block.methods).keys() >= {*names} else {}
    return {name: STRATEGIES[methods.get(name, InTurn.name)]() for name in names}
