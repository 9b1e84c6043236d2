"""Planning a sweep: which revisions are timed together next, and in which benchmarks.

The first round joins each revision to its neighbours. Later ones deal the revisions into groups at random, so that any
two are soon compared directly, or through few others.
"""

import math
import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bisect_perf.stats.levels import connected

Couple = tuple[str, str]
"""Two neighbouring revisions, the older first."""


@dataclass(frozen=True)
class Taken:
    """How much one benchmark has been measured so far."""

    line: Sequence[str]
    """The revisions that it runs on, whether asked for or recorded, in history order."""
    counts: Mapping[str, int]
    """For each of those that were asked for, the rounds that it has had on this machine."""
    compared: Sequence[Collection[str]]
    """The revisions of each round, on any machine."""

    @property
    def couples(self) -> list[Couple]:
        """The neighbours among the revisions asked for, and those that join them to what is recorded."""
        return [couple for couple in pairwise(self.line) if not self.counts.keys().isdisjoint(couple)]


@dataclass(frozen=True)
class Group:
    """Revisions whose processes live at one time, oldest first."""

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


def _split(chain: Sequence[str], most: int) -> Iterator[Sequence[str]]:
    """Parts of nearly one size. Each begins with the last revision of the one before, so that no couple is lost."""
    couples = len(chain) - 1
    parts = math.ceil(couples / (most - 1))
    for start, end in pairwise(couples * part // parts for part in range(parts + 1)):
        yield chain[start : end + 1]


def _dealt(taken: Taken, lacking: Sequence[str], most: int, seed: int) -> Iterator[Sequence[str]]:
    """New revisions are dealt with their neighbours and the oldest one asked for, which tie them to the rest."""
    neighbours = (key for couple in taken.couples if not {*couple}.isdisjoint(lacking) for key in couple)
    keys = sorted({*lacking, *neighbours, next(iter(taken.counts))}, key=taken.line.index)
    random.Random(seed).shuffle(keys)
    parts = math.ceil(len(keys) / most)
    for hand in (keys[part::parts] for part in range(parts)):
        if not {*hand}.isdisjoint(lacking):
            yield sorted(hand if hand[1:] else {*hand, keys[0]}, key=taken.line.index)


def next_round(taken: Mapping[str, Taken], rounds: int, most: int) -> list[Group]:
    """The groups of up to `most` revisions that give one more round to whatever has fewer than `rounds`."""
    wanted: dict[tuple[str, ...], list[str]] = defaultdict(list)
    numbers = []
    for name, own in taken.items():
        parts = connected(own.compared)
        apart = [(before, after) for before, after in own.couples if after not in parts.get(before, ())]
        if lacking := [key for key, count in own.counts.items() if count < rounds]:
            numbers.append(1 + min(own.counts[key] for key in lacking))
        if apart:
            hands = [part for chain in _chains(apart) for part in _split(chain, most)]
        else:
            hands = list(_dealt(own, lacking, most, numbers[-1])) if lacking else []
        for keys in hands:
            wanted[tuple(keys)].append(name)
    number = min(numbers, default=rounds)
    return [Group(keys, tuple(wanted[keys]), number) for keys in random.Random(number).sample([*wanted], len(wanted))]
