"""A stand-in for the processes of a search, where a script only prints a cost that the test has declared."""

from collections import defaultdict
from dataclasses import replace

from bisect_perf.model.samples import Block, Measured, measured

SECONDS = 0.05
"""What every such process is said to take. A real time that was replayed would turn one stall into a step."""


def _without_clock(sample):
    if not isinstance(sample, Measured):
        return sample
    value = SECONDS if sample.unit == "seconds" and not sample.printed else sample.value
    return replace(sample, value=value, seconds=SECONDS, whole=sample.whole and SECONDS, work="other")


def replaying(run_block):
    """Like `run_block`, but a point whose script says what it took runs once in a command, and is then replayed."""
    known = defaultdict(dict)

    def once(runner, point, block, *rest):
        key = (point, block.benchmarks)
        if key not in known[runner]:
            samples = run_block(runner, Block((point,), block.benchmarks, block.role), *rest)
            if not any(each.printed and each.printed.form == "declared" for each in measured(samples)):
                return samples
            known[runner][key] = [*map(_without_clock, samples)]
        return known[runner][key]

    def replayed(runner, block, *rest):
        if block.methods or block.role in ("trace", "inspect") or not runner.workload.runs_whole:
            return run_block(runner, block, *rest)
        return [
            replace(sample, run=position, role=block.role)
            for position, point in enumerate(block.points)
            for sample in once(runner, point, block, *rest)
        ]

    return replayed
