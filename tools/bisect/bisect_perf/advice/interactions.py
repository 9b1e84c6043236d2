"""Finding the second upgrade, where a slowdown needs two at once."""

from dataclasses import replace

from bisect_perf.lines.refinement import UpgradeLines
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Line, moved_pins
from bisect_perf.report.model import Culprit
from bisect_perf.search.compare import screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Step
from bisect_perf.search.requests import Settings
from bisect_perf.search.steps import find_steps


def with_interacting_upgrades(
    culprit: Culprit, step: Step, lines: UpgradeLines, sampler: Sampler, settings: Settings
) -> Culprit:
    """A guilty upgrade was found on top of earlier ones. Add those of them that it needs in order to do harm."""
    upgrades = [pair for pair in (*step.enclosing, step.pair) if pair[0].revision == pair[1].revision]
    if len(upgrades) < 2 or upgrades[0][0].revision != upgrades[1][0].revision:
        return culprit
    (start, _), (before, after) = upgrades[:2]
    if start.python != after.python:  # The pins of one Python need not install on another.
        return culprit
    upgrade, benchmark = lines.upgrade(start, after), step.changes[0].benchmark
    alone = upgrade.moved(start, (change.package for change in moved_pins(before, after)))
    pair = (alone, start) if settings.fixes else (start, alone)
    if alone == after or sampler.serve(screen(Evidence(settings, pair), pair, benchmark, "trying that upgrade alone")):
        return culprit
    answer = sampler.serve(find_steps(Line(tuple(upgrade.chain(alone))), (benchmark,), replace(settings, seed=1)))
    if not (needed := [change for found in answer.steps for change in moved_pins(*found.pair)]):
        return culprit
    return replace(culprit, pins=(*culprit.pins, *needed), facts=replace(culprit.facts, needs=tuple(needed)))
