"""The e-value that each claim needs. A false claim ever reaches `w` with a chance of at most 1/`w` (see `e_values`).

The levels are a choice between errors and time, as a process at most doubles an e-value. A claim may have further
conditions, such as a least ratio, which can only make it rarer.
"""

CONFIRMED = 1000.0  # A culprit, wrongly 0.1% of the time. It is the strictest, because it blames somebody's change.
DIFFERENT = 200.0  # Two points differ, wrongly 0.5% of the time. In a search that blames nobody yet.
RULED_OUT = 300.0  # There is no step, wrongly 0.33% of the time. No later test would catch that mistake.
SAME_PROGRAM = 20.0  # The same, for the run time of one lowered program on one jaxlib, where only dispatch can differ.
# No quarter of the processes is slower, wrongly 1% of the time. It is the least that will do where processes are
# slow, and takes 18 of the suspected side. Where they are cheap, that claim too needs RULED_OUT, which takes 22.
NOT_INTERMITTENT = 100.0
ALSO_SLOWER = 20.0  # A culprit slows another benchmark, wrongly 5% of the time. Both are known to have changed.
FALSE_ALARMS = 0.01  # The most that the chance may be of calling any unchanged benchmark of a suite slower.


def proof_to_confirm(failures: int) -> float:
    """The e-value that confirms a step after k failed attempts in a search: CONFIRMED·(k+1)(k+2)/2.

    Until an innocent is blamed, each attempt on an innocent fails, so each has a k of its own. By the union bound, the
    chance that the search blames any is at most Σₖ 2/(CONFIRMED·(k+1)(k+2)), which telescopes to 2/CONFIRMED.
    """
    return CONFIRMED * (failures + 1) * (failures + 2) / 2


def proof_needed(benchmarks: int) -> float:
    """The e-value for each of n benchmarks. By the union bound, any unchanged one reaches `w` with a chance ≤ n/`w`."""
    return max(DIFFERENT, benchmarks / FALSE_ALARMS)
