"""Whether a patched revision still does the work, or is only fast because it does less."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from bisect_perf.explain.observation import Leaves, Record
from bisect_perf.explain.outputs import compare_outputs
from bisect_perf.reduce.edits import Edit
from bisect_perf.report.model import Likeness

Grain = Literal["functions", "hunks", "statements"]
"""The largest units that a patch undoes whole."""
_REFUSED: dict[Grain, tuple[Likeness, ...]] = {
    "functions": (),
    "hunks": ("different",),
    "statements": ("different", "unknown"),
}
"""The finer a patch, the more it is code that nobody wrote, and the more its outputs must vouch for it."""


def grain_of(edits: Collection[Edit], hunks: Collection[Edit]) -> Grain:
    if not set(edits).issubset(hunks):
        return "statements"
    touched = {(edit.file, edit.function) for edit in edits if edit.function}
    return "hunks" if any((h.file, h.function) in touched and h not in edits for h in hunks) else "functions"


def _agree(one: Leaves | None, other: Leaves | None) -> bool:
    return bool((compared := compare_outputs(one, other, repeatable=True)) and compared["same"])


def _has_values(leaves: Leaves) -> bool:
    return any("values" in leaf or "hash" in leaf for leaf in leaves)


@dataclass(frozen=True)
class Sameness:
    """`slow_again` gives a second record of the slow side, which shows the outputs that vary by themselves."""

    fast: Record
    slow: Record
    slow_again: Callable[[], Record]

    def _output(self, name: str, own: Leaves | None) -> Likeness | Literal["broken"]:
        fast, slow = self.fast.outputs.get(name), self.slow.outputs[name]
        if _agree(own, slow):
            return "same" if _has_values(slow) else "unknown"
        if not _agree(slow, self.slow_again().outputs.get(name)):
            return "unknown"
        return "as before" if _agree(own, fast) else "broken" if _agree(fast, slow) else "different"

    @property
    def can_vouch(self) -> bool:
        """Whether the reproducer computes any value that can be compared."""
        return any(map(_has_values, self.slow.outputs.values()))

    def of(self, patched: Record, grain: Grain) -> Likeness | None:
        """How the outputs compare with the slow side's, or None if the patch is no cure.

        It must enter every function that both sides enter, and give every output that they agree on.
        """
        shared = self.fast.functions & self.slow.functions
        if shared - patched.functions and (shared & self.slow_again().functions) - patched.functions:
            return None
        found = {self._output(name, patched.outputs.get(name)) for name in self.slow.outputs}
        ranked: list[Likeness] = ["different", "as before", "same"]
        likeness: Likeness = next((each for each in ranked if each in found), "unknown")
        return None if "broken" in found or likeness in _REFUSED[grain] else likeness
