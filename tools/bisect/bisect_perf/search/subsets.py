"""Finding the few members of a set that a fix needs, such as a culprit's changes or a compiler's flags.

The prefixes of the set are a line of points, and the last fixes it. Bisecting it finds the shortest prefix that does,
whose last member is needed. That member is kept, and the search repeats on those before it, until the kept suffice.

A prefix that cannot run counts as one that does not fix it. So the result always fixes it, and where members cannot run
apart it holds them all. Each member of the result takes about log₂ n trials, and fewer if it was thought likely.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeVar

from bisect_perf.search.requests import Search

T = TypeVar("T")


def needed(
    members: Sequence[T], fixes_it: Callable[[list[T]], Search[bool]], chances: Sequence[float]
) -> Search[list[T]]:
    """All the `members` together must fix it, and none must not. `chances` says how likely each is to be needed."""
    below = [0.0, *accumulate(chances)]
    kept: list[T] = []
    high, entangled = len(members), False
    while high and not (kept and (yield from fixes_it(kept))):
        low, end = 0, high
        while high - low > 1:
            half = (below[low] + below[high]) / 2
            middle = min((abs(below[place] - half), place) for place in range(low + 1, high))[1]
            if entangled and high == end:  # Where nothing could be spared last time, the next is likely needed too.
                middle = high - 1
            if (yield from fixes_it([*kept, *members[:middle]])):
                high = middle
            else:
                low = middle
        kept.append(members[high - 1])
        high, entangled = high - 1, high == end
    return kept
