"""Costs on the Python side: time by function, calls, and where the peak of memory is reached."""

from collections import defaultdict
from collections.abc import Mapping

from bisect_perf.explain.contrast import Contrast, FunctionKey, by_function
from bisect_perf.measure.inspection.observation import CallCounts, total
from bisect_perf.measure.inspection.sources import Sources
from bisect_perf.report.explanation import Figure, Phase, Site
from bisect_perf.system.text import printable

IN_PYTHON = ("import", "tracing", "dispatch", "python")
_FEWEST_SECONDS = 0.008  # This is four samples of the stack, and fewer could land in a function by chance.
_FEWEST_BYTES = 2**20  # A process's peak moves by less than this without any cause in the workload.
_MOST_FUNCTIONS = 8  # This keeps the table of calls short enough to read.
Calls = tuple[dict[FunctionKey, float], dict[FunctionKey, float]]
"""How often each function was called on the fast side, and on the slow side."""


def _calls(counts: CallCounts | None, window: str, sources: Sources) -> dict[FunctionKey, float]:
    calls: dict[FunctionKey, float] = defaultdict(float)
    for frame, count in counts.calls.get(window, {}).items() if counts else ():
        if frame.origin in ("package", "reproducer"):
            calls[sources.key(frame)] += count
    return calls


def calls_of(contrast: Contrast, fast: CallCounts | None, slow: CallCounts | None) -> Calls:
    return _calls(fast, contrast.window, contrast.fast.sources), _calls(slow, contrast.window, contrast.slow.sources)


def busier(contrast: Contrast, calls: Calls) -> list[Figure]:
    """The functions whose number of calls grew most."""
    fast, slow = calls
    growth = {key: count - fast.get(key, 0) for key, count in slow.items() if count >= 1.25 * fast.get(key, 0) + 2}
    return [
        contrast.figure(printable(f"{key[1]} in {key[0] or contrast.slow.sources.entry}"), fast.get(key, 0), slow[key])
        for key in sorted(growth, key=lambda key: -growth[key])[:_MOST_FUNCTIONS]
    ]


def time_sites(contrast: Contrast, phase: Phase | None, calls: Calls) -> list[Site]:
    """The functions whose time grew most. A function's time includes that of the libraries that it calls."""
    wanted = ("import",) if phase == "import" else IN_PYTHON[1:]
    fast, slow = ([cost for cost in window.samples if cost.kind in wanted] for window in contrast.windows)
    whole = sum(contrast.windows[1].seconds.get(each, 0) for each in wanted)
    sites = []
    for growth in contrast.growths(fast, slow, max(0.03 * whole, _FEWEST_SECONDS / contrast.windows[1].turns)):
        figures = [contrast.figure("time", total(growth.fast), total(growth.slow), "seconds")]
        if growth.key in calls[1]:
            figures.append(contrast.figure("calls", calls[0].get(growth.key, 0), calls[1][growth.key]))
        sites.append(contrast.site(growth, figures))
    return sites


def by_dependency(contrast: Contrast, owners: Mapping[str, str]) -> list[Figure]:
    """The dependencies whose time grew most, if that is most of the growth. `owners` gives them by module."""
    spent: list[dict[str, float]] = [defaultdict(float), defaultdict(float)]
    for times, side, window in zip(spent, (contrast.fast, contrast.slow), contrast.windows, strict=True):
        for (file, _), costs in by_function(window.samples, side.sources).items():
            times[owners.get(file.partition("/")[0].removesuffix(".py"), "")] += total(costs)
    growth = {name: seconds - spent[0][name] for name, seconds in spent[1].items()}
    own, most = growth.pop("", 0.0), max(growth.values(), default=0.0)
    ranked = sorted((name for name in growth if growth[name] > most / 4), key=lambda name: -growth[name])
    return [contrast.figure(name, spent[0][name], spent[1][name], "seconds") for name in ranked if most > max(own, 0)]


def memory_sites(contrast: Contrast) -> list[Site]:
    """The functions in which the process's peak memory rose more on the slow side."""
    fast, slow = (side.window("first").peaks for side in (contrast.fast, contrast.slow))
    return [
        contrast.site(growth, [contrast.figure("peak", total(growth.fast), total(growth.slow), "bytes")])
        for growth in contrast.growths(fast, slow, _FEWEST_BYTES)
    ]
