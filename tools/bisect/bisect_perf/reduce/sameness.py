"""Whether a patched revision still does the work, or is only fast because it does less."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from bisect_perf.history.diffs.edits import Edit
from bisect_perf.measure.inspection.observation import Record
from bisect_perf.measure.inspection.outputs import RESULT, gap, identical
from bisect_perf.probe.inspection.outputs import Leaf
from bisect_perf.report.model import Likeness


def splits_a_function(edits: Collection[Edit], hunks: Collection[Edit]) -> bool:
    """Whether the edits leave a statement or a function as neither side has it, which is code that nobody wrote."""
    touched = {(edit.file, edit.function) for edit in edits if edit.function}
    return not set(edits).issubset(hunks) or any((h.file, h.function) in touched and h not in edits for h in hunks)


def _leaves(record: Record) -> dict[tuple[str, str], Leaf]:
    return {(name, leaf["path"]): leaf for name, leaves in record.outputs.items() for leaf in leaves}


def _is_read(record: Record) -> bool:
    """Whether all its outputs are known. What JAX only traced is known by the result that it goes into."""
    kinds = {leaf["kind"] for leaf in _leaves(record).values()}
    whole = all(leaf["whole"] for leaf in _leaves(record).values())
    return whole and not record.stopped_early and ("traced" not in kinds or RESULT in record.outputs)


def _close(one: Leaf | None, other: Leaf | None) -> bool:
    return not gap(one, other) if one and other else one is other


def _may_be_a_time(leaf: Leaf | None) -> bool:
    return bool(leaf and leaf["shape"] in ([], [1]) and leaf.get("values"))


def _is_value(leaf: Leaf | None) -> bool:
    return bool(leaf and leaf["kind"] in ("value", "attribute"))


@dataclass(frozen=True)
class Sameness:
    """`slow_again` gives a second record of the slow side, which shows the outputs that vary by themselves."""

    fast: Record
    slow: Record
    slow_again: Callable[[], Record]

    def _compared(self, patched: Record) -> Iterator[Likeness | Literal["broken"]]:
        """How each leaf compares. An equal one that holds no value says nothing, and neither does a time."""
        fasts, slows, owns = map(_leaves, (self.fast, self.slow, patched))
        unequal = [key for key in {*slows, *owns} if not identical(owns.get(key), slows.get(key))]
        if any(_is_value(slows[key]) for key in slows.keys() - unequal):
            yield "same"
        agains = _leaves(self.slow_again()) if unequal else {}
        for key in unequal:
            fast, slow, again, own = (leaves.get(key) for leaves in (fasts, slows, agains, owns))
            if not identical(slow, again):
                if _close(slow, again) and _close(slow, fast) and not _close(slow, own):
                    yield "broken"
                elif not all(map(_may_be_a_time, (slow, again, own))):
                    yield "unknown"
            elif identical(own, fast):
                yield "as before" if _is_read(self.fast) else "unknown"
            elif identical(fast, slow) or (_close(fast, slow) and not _close(own, slow)):
                yield "broken"
            else:
                yield "unknown" if _close(own, slow) or _close(own, fast) else "different"

    @property
    def can_vouch(self) -> bool:
        """Whether the reproducer computes any value, and all that it computes can be compared."""
        return _is_read(self.slow) and any(map(_is_value, _leaves(self.slow).values()))

    def of(self, patched: Record, is_new_code: bool) -> Likeness | None:
        """How the outputs compare with the slow side's, or None if the patch is no fix.

        It must enter every function that both sides enter, and give every output that they agree on. Code that
        nobody wrote needs more: all its outputs must have been compared, and be those of one side or the other.
        """
        shared = self.fast.functions & self.slow.functions
        if shared - patched.functions and (shared & self.slow_again().functions) - patched.functions:
            return None
        found = set() if self.slow.stopped_early else set(self._compared(patched))
        if not (self.can_vouch and _is_read(patched)):
            found.add("unknown")
        ranked: list[Likeness] = ["different", "unknown", "as before", "same"]
        likeness: Likeness = next((each for each in ranked if each in found), "unknown")
        return None if "broken" in found or (is_new_code and likeness in ("different", "unknown")) else likeness
