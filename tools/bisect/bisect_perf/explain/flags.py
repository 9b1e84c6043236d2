"""Trying the XLA flags that a profile lists, where the same program got slower."""

from collections.abc import Sequence
from dataclasses import replace

from bisect_perf.model import Point
from bisect_perf.report.explanation import Flag
from bisect_perf.search.compare import compare, screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Search, Settings
from bisect_perf.stats.thresholds import CONFIRMED

VARIABLE = "XLA_FLAGS"


def flagged(point: Point, flag: str) -> Point:
    """The flag comes last, so it overrides the user's own setting."""
    variables = dict(point.variables)
    variables[VARIABLE] = f"{variables.get(VARIABLE, '')} {flag}".strip()
    return replace(point, variables=tuple(sorted(variables.items())))


def helpful_flag(point: Point, benchmark: str, flags: Sequence[str], settings: Settings) -> Search[Flag | None]:
    """The first flag that is confirmed to help. A version that does not know one fails, and so screens it out."""
    attempts = 0
    for flag in flags:
        pair = (flagged(point, flag), point)
        evidence = Evidence(settings, pair)
        if not (yield from screen(evidence, pair, benchmark, f"trying {flag}")):
            continue
        attempts += 1
        proof = CONFIRMED * 2**attempts  # All attempts share one error budget.
        found = yield from compare(evidence, pair, [benchmark], f"confirming {flag}", proof=proof, lead=benchmark)
        if found[benchmark].verdict == "slower" and (change := found[benchmark].change):
            return {
                "variable": f"{VARIABLE}={flag}",
                "gain": change.ratio,
                "interval": change.interval,
                "without_it": change.after,
                "with_it": change.before,
                "unit": change.unit,
            }
    return None
