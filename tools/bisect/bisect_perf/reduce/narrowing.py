"""The order in which sets of edits are tried: hot statements, and then by file, function, hunk and statement."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bisect_perf.history.diffs.edits import Edit
from bisect_perf.reduce.names import Names
from bisect_perf.search.requests import Search
from bisect_perf.search.subsets import needed

Edits = frozenset[Edit]
_HOT = 0.1  # An edit with this share of the cost is worth a trial by itself.
_MOST_HOT = 4  # Each that does not fix it costs a process or two.
_MOST_DOUBLINGS = 3  # A profile that has not pointed to the cause by then will not.
_LEVELS: Sequence[Callable[[Edit], Hashable]] = (lambda e: e.file, lambda e: (e.file, e.function), lambda e: e)


def size(edits: Iterable[Edit]) -> int:
    return sum(edit.size for edit in edits)


@dataclass(frozen=True)
class Narrowing:
    """`fixes_it` says whether undoing some edits gives the time back. Its owner remembers the sets that did."""

    hunks: Sequence[Edit]
    ran: Collection[Edit]
    weights: Mapping[Edit, float]
    names: Names
    fixes_it: Callable[[Edits], Search[bool]]

    def _weight(self, edits: Iterable[Edit]) -> float:
        return sum(self.weights.get(each, 0.0) for edit in edits for each in (edit, *edit.descendants()))

    def _groups(self, edits: Iterable[Edit], key: Callable[[Edit], Hashable]) -> list[list[Edit]]:
        """The heaviest come first. The order never depends on a hash, so that a repeated search finds its samples."""
        groups = defaultdict(list)
        for edit in sorted(edits, key=lambda edit: (edit.file, edit.start, edit.stop, edit.order)):
            groups[key(edit)].append(edit)
        return sorted(groups.values(), key=lambda group: -self._weight(group))

    def _openings(self) -> Iterable[Iterable[Edit]]:
        hot = sorted((edit for edit in self.weights if self.weights[edit] >= _HOT), key=lambda e: -self.weights[e])
        for edit in hot[:_MOST_HOT]:
            yield from (self.names.closed([edit], finely=True), [edit])
        yield hot[:_MOST_HOT]
        functions = [group for group in self._groups(self.ran, _LEVELS[1]) if self._weight(group)]
        yield from ([edit for group in functions[: 2**n] for edit in group] for n in range(_MOST_DOUBLINGS))
        yield self.ran

    def _shrunk(
        self, groups: list[list[Edit]], beside: Iterable[Edit] = (), spared: Collection[Edit] = ()
    ) -> Search[Edits]:
        def joined(chosen: Iterable[list[Edit]]) -> Edits:
            return self.names.closed([*beside, *(edit for group in chosen for edit in group)], spared)

        chances = [self._weight(group) + 1 / len(groups) for group in groups]
        return joined((yield from needed(groups, lambda chosen: self.fixes_it(joined(chosen)), chances)))

    def _active(self, edits: Edits) -> list[Edit]:
        """A hunk that never ran stays only for as long as another needs it."""
        return [edit for edit in edits if edit in self.ran or edit not in self.hunks]

    def _pared(self, best: Edits, spared: Edits) -> Search[tuple[Edits, Edits]]:
        """Leave out each edit with all that need it, or else alone. What is `spared` is never brought back in."""
        for (edit,) in reversed(self._groups(self._active(best), _LEVELS[-1])):
            needing = {other for other in best if edit in self.names.closed([other], spared)}
            for leaving in (needing, {edit}):
                less = self.names.closed(self._active(best), spared | leaving)
                if edit in best and (yield from self.fixes_it(less)):
                    best, spared = less, spared | leaving
        return best, spared

    def _by_statement(self, best: Edits, spared: Edits) -> Search[Edits]:
        for (edit,) in self._groups(self._active(best), _LEVELS[-1]):
            if edit in best and edit.is_several:
                found = yield from self._shrunk(self._groups(edit.parts, _LEVELS[-1]), best - {edit}, spared)
                if (yield from self.fixes_it(found)):
                    best = found
        return best

    def run(self) -> Search[None]:
        for opening in self._openings():
            if (best := self.names.closed(opening)) and (yield from self.fixes_it(best)):
                break
        else:
            if len(self.ran) < len(self.hunks):  # The work may lie in a child process, whose calls are not recorded.
                yield from replace(self, ran=set(self.hunks)).run()
            return
        # A new definition costs nothing once its callers are undone, while deleting it takes all of them along.
        less = self.names.closed(e for e in self._active(best) if not (e.is_definition and e.start < e.stop))
        if (yield from self.fixes_it(less)):
            best = less
        for key in _LEVELS:
            best = min(best, (yield from self._shrunk(self._groups(self._active(best), key))), key=size)
        best, spared = yield from self._pared(best, frozenset())
        if (finer := (yield from self._by_statement(best, spared))) != best:
            yield from self._pared(finer, spared)
