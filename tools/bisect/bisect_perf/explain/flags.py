"""Setting back the XLA flags whose defaults differ between two builds, to find those that give the time back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bisect_perf.model import Point
from bisect_perf.probe.flags import ADDED_FLAGS
from bisect_perf.report.explanation import Flag
from bisect_perf.search.compare import compare, screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Search, Settings
from bisect_perf.search.subsets import needed
from bisect_perf.stats.thresholds import proof_to_confirm

_MOST_FOR_A_TRIAL, _MOST_TO_CONFIRM = 10, 60  # A flag whose effect takes more processes to see is no fix.
_ATTEMPTS = 3
_MOST_OF_THE_GAIN = 0.7  # Fewer flags will do if they keep this share of the log of what all of them gain.
_OTHER_DEVICES = {"cpu": ("xla_gpu_", "xla_tpu_"), "gpu": ("xla_cpu_", "xla_tpu_")}


def differing(fast: Mapping[str, str], slow: Mapping[str, str], device: str) -> list[str]:
    """The flags that give the slow build the fast one's defaults. A new switch for the device counts as off before."""
    earlier = {name: "false" for name, value in slow.items() if value == "true" and name.startswith(f"xla_{device}_")}
    return [
        f"--{name}={value}"
        for name, value in sorted((earlier | dict(fast)).items())
        if slow.get(name, value) != value and not name.startswith((*_OTHER_DEVICES[device], "xla_dump_"))
    ]


def flagged(point: Point, flags: Sequence[str]) -> Point:
    """The probe adds these to whatever `XLA_FLAGS` holds, even if the reproducer sets that itself."""
    return replace(point, variables=tuple(sorted({**dict(point.variables), ADDED_FLAGS: " ".join(flags)}.items())))


def helpful_flags(point: Point, benchmark: str, flags: Sequence[str], settings: Settings) -> Search[Flag | None]:
    """The fewest of the flags that are confirmed to give most of the time that any of them give."""
    evidence = Evidence(settings, (point, flagged(point, flags)))  # A build may refuse a flag, so that is no reference.

    def gain(chosen: Sequence[str]) -> Search[float | None]:
        """The log of the ratio, or None if the build refuses one of the flags."""
        pair, purpose = (flagged(point, chosen), point), f"trying {chosen[0] if len(chosen) == 1 else 'XLA flags'}"
        helps = yield from screen(evidence, pair, benchmark, purpose, until=evidence.processes + _MOST_FOR_A_TRIAL)
        return (evidence.rise(*pair, benchmark) if helps else 0.0) if evidence.usable(pair[0], benchmark) else None

    def accepted(chosen: Sequence[str]) -> Search[list[str]]:
        if not chosen or (yield from gain(chosen)) is not None:
            return list(chosen)
        half = len(chosen) // 2
        return (yield from accepted(chosen[:half])) + (yield from accepted(chosen[half:])) if half else []

    left = yield from accepted(flags)
    for failures in range(_ATTEMPTS):
        if not left or not (whole := (yield from gain(left))):
            break

        def fixes_it(chosen: list[str], whole: float = whole) -> Search[bool]:
            return ((yield from gain(chosen)) or -math.inf) >= _MOST_OF_THE_GAIN * whole

        chosen = sorted((yield from needed(left, fixes_it, [1.0] * len(left))))
        pair, proof, words = (flagged(point, chosen), point), proof_to_confirm(failures), " ".join(chosen)
        found = yield from compare(
            evidence, pair, [benchmark], f"checking {words}", proof=proof, main=benchmark, most=_MOST_TO_CONFIRM
        )
        if found[benchmark].verdict == "slower" and (change := found[benchmark].change):
            return {
                "variable": f"XLA_FLAGS={words}",
                "gain": change.ratio,
                "interval": change.interval,
                "without_it": change.after,
                "with_it": change.before,
                "unit": change.unit,
            }
        left = [flag for flag in left if flag not in chosen]
    return None
