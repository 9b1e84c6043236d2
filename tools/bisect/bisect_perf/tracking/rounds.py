"""Planning a sweep: which revisions are timed together next, and in which benchmarks."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

Couple = tuple[str, str]
"""Two neighbouring revisions, the older first."""


@dataclass(frozen=True)
class Taken:
    """How much one benchmark has been measured so far. Both mappings are in history order."""

    ratios: Mapping[Couple, int]
    samples: Mapping[str, int]


@dataclass(frozen=True)
class Group:
    """Revisions whose processes live at one time, oldest first. It yields a ratio for each two neighbours."""

    keys: tuple[str, ...]
    benchmarks: tuple[str, ...]
    round: int


def _chains(couples: Sequence[Couple]) -> list[list[str]]:
    chains: list[list[str]] = []
    for before, after in couples:
        if not chains or chains[-1][-1] != before:
            chains.append([before])
        chains[-1].append(after)
    return chains


def _split(chain: Sequence[str], most: int) -> Iterator[tuple[str, ...]]:
    """Parts of nearly one size. Each begins with the last revision of the one before, so that no couple is lost."""
    couples = len(chain) - 1
    parts = math.ceil(couples / (most - 1))
    for start, end in pairwise(couples * part // parts for part in range(parts + 1)):
        yield tuple(chain[start : end + 1])


def groups(taken: Mapping[str, Taken], rounds: int, most: int) -> Iterator[Group]:
    """What is lacking, round by round, and in a new order each round. A group has up to `most` revisions."""
    for number in range(1, rounds + 1):
        wanted: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, own in taken.items():
            chains = _chains([couple for couple, count in own.ratios.items() if count < number])
            chained = {key for chain in chains for key in chain}
            alone = [(key,) for key, count in own.samples.items() if count < number and key not in chained]
            for keys in (*(part for chain in chains for part in _split(chain, most)), *alone):
                wanted[keys].append(name)
        for keys in random.Random(number).sample(list(wanted), len(wanted)):
            yield Group(keys, tuple(wanted[keys]), number)
