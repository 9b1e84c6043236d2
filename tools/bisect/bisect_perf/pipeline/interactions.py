"""Finding the second upgrade, where a slowdown needs two at once."""

from dataclasses import replace

from bisect_perf.commands.setup import Session
from bisect_perf.model import Line, PinChange, moved_pins
from bisect_perf.pipeline.refinement import Lines
from bisect_perf.search.compare import screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.steps import Step, find_steps


def partners(session: Session, lines: Lines, step: Step) -> tuple[PinChange, ...]:
    """A guilty upgrade was found on top of earlier ones. Which of those does it need to do harm?"""
    upgrades = [pair for pair in (*step.trail, step.pair) if pair[0].revision == pair[1].revision]
    if len(upgrades) < 2 or upgrades[0][0].revision != upgrades[1][0].revision:
        return ()
    (start, _), (before, after) = upgrades[:2]
    upgrade, benchmark = lines.upgrade(start, after), step.changes[0].benchmark
    alone = upgrade.moved(start, (change.package for change in moved_pins(before, after)))
    if alone == after:
        return ()
    pair = (alone, start) if session.options.fixes else (start, alone)
    if session.ask(screen(Evidence(session.settings, pair), pair, benchmark, "trying that upgrade alone")):
        return ()
    answer = session.ask(find_steps(Line(tuple(upgrade.chain(alone))), (benchmark,), replace(session.settings, seed=1)))
    return tuple(change for found in answer.steps for change in moved_pins(*found.pair))
