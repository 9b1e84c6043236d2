"""For an application: BAD's pins with the fewest held back, measured to be fast."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from bisect_perf.advice.releases import MOST_RUNS, margin_for
from bisect_perf.environments.upgrades import Upgrade
from bisect_perf.lines.attribution import final_pair
from bisect_perf.model import Pair, Point, moved_pins, of_pin
from bisect_perf.report import advice
from bisect_perf.report.notes import Note
from bisect_perf.search.compare import screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Step
from bisect_perf.search.requests import Search, Settings

FILE = "constraints.txt"
HEADER = "# Written by bisect-perf."
_FEWEST_RUNS = 2  # Of each side, so that no single process decides.


class HeldBack(NamedTuple):
    note: Note
    text: str = ""
    """The file, if the pins are fast."""


def _guilty_pins(steps: Iterable[Step], bad: Point) -> dict[str, str]:
    """Each package that moves in a step, at its last release before the first such step."""
    held: dict[str, str] = {}
    for step in steps:
        old, new = (point.versions for point in final_pair(step) or step.pair)
        held = {name: old[name] for name in old.keys() & dict(bad.pins) if old[name] != new.get(name)} | held
    return held


def holding_back(steps: Iterable[Step], ends: Pair, upgrade: Callable[[Point, Point], Upgrade]) -> Point | None:
    """BAD with the guilty pins held back, and at GOOD's version whatever cannot do with those.

    It is None if no pin is guilty, or one would have to be held at a commit.
    """
    good, bad = ends
    if not (held := _guilty_pins(steps, bad)):
        return None
    point = upgrade(bad, replace(bad, pins=good.pins).repinned(held)).moved(bad, held)
    return None if any(pin.after and of_pin(pin.package, pin.after).commit for pin in moved_pins(bad, point)) else point


def _text(point: Point, bad: Point) -> str:
    lines = [f"{HEADER} These versions were measured to be fast, on Python {point.python}."]
    for name, version in point.pins:
        newer = dict(bad.pins).get(name, version)
        if commit := of_pin(name, version).commit:
            lines.append(f"# {name} stays at its commit {commit}.")
        else:
            lines.append(f"{name}=={version}" + (f"  # held back from {newer}" if newer != version else ""))
    return "\n".join(lines) + "\n"


def measure(point: Point, steps: Sequence[Step], ends: Pair, settings: Settings) -> Search[HeldBack]:
    """Compare the point with GOOD, in the benchmark that each step slows most."""
    good, bad = ends
    held = [f"{pin.package} {pin.after}" for pin in moved_pins(bad, point) if pin.after]
    changes = {step.largest.benchmark: step.largest for step in steps}
    evidence, pair, purpose = Evidence(settings, (good, point)), (good, point), f"holding back {', '.join(held)}"
    if not (yield from evidence.inspect([point, bad], [*changes])):
        return HeldBack(advice.HeldBackDoesNotRun(held))
    for _ in range(_FEWEST_RUNS):
        yield from evidence.measure(pair, [*changes], purpose)
    rises, until = {}, evidence.processes + MOST_RUNS
    for name, change in changes.items():
        yield from screen(evidence, pair, name, purpose, margin := margin_for(change, settings), until)
        if (rise := evidence.rise(*pair, name)) is None:
            return HeldBack(advice.HeldBackDoesNotRun(held))
        if rise >= margin:
            return HeldBack(advice.HeldBackIsSlow(held, math.exp(rise), name))
        rises[name] = rise
    name = max(rises, key=rises.__getitem__)
    guilty = [each for each in held if each.split()[0] in _guilty_pins(steps, bad)]
    needed = [each for each in held if each not in guilty]
    note = advice.UseConstraints(guilty, needed, math.exp(rises[name]), name, command=f"pip install -r {FILE}")
    return HeldBack(note, _text(point, bad))
