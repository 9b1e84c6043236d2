"""From two sides, or one, to an explanation."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from bisect_perf.errors import MeasureError
from bisect_perf.explain import operations, phases, programs, python
from bisect_perf.explain.contrast import Contrast
from bisect_perf.explain.difference import Difference
from bisect_perf.explain.pitfalls import pitfalls
from bisect_perf.explain.stacks import stacks
from bisect_perf.measure.inspection.observation import CallCounts, Lowering, Observation, total
from bisect_perf.measure.inspection.observer import Observer, Side, TooSlow
from bisect_perf.measure.inspection.outputs import compare_outputs, values_differ
from bisect_perf.measure.inspection.sources import Suspects
from bisect_perf.measure.probing import Limits
from bisect_perf.model import Change, moved_pins
from bisect_perf.profiles import companions
from bisect_perf.report.explanation import FORMAT, OUTSIDE_JAX, Attached, Explanation, Part, Pitfall, Place
from bisect_perf.system.budget import Budget
from bisect_perf.system.limits import cores


@dataclass(frozen=True)
class Question:
    """Why does one side cost what it does, or do two, which `change` was measured between, differ?"""

    sides: Sequence[Side]
    suspects: Collection[str]
    """The top-level modules whose lines may be to blame."""
    change: Change | None = None
    memory: bool = False
    owners: Mapping[str, str] = field(default_factory=dict)
    """By module, the dependencies that came or moved along with the revision."""

    @property
    def backwards(self) -> bool:
        return self.change is not None and self.change.ratio < 1

    @property
    def is_step(self) -> bool:
        """Whether the sides are two points, as opposed to two reproducers at one."""
        return self.sides[0].point != self.sides[-1].point

    @property
    def runtime(self) -> str | None:
        """The companion that moves between the sides, if one does."""
        first, last = self.sides[0].point, self.sides[-1].point
        moved = {pin.package for pin in moved_pins(first, last)}
        moved |= {last.revision.package} if last.revision and last.revision != first.revision else set()
        return next((companion.name for companion in companions().values() if companion.name in moved), None)


def places(found: Explanation) -> Iterator[Place]:
    """The places that an explanation names, those that matter most first."""
    program = found.get("program")
    emitting = program["sites"] if program else []
    running = [*found.get("memory", ()), *found.get("python", ())]
    yield from filter(None, (pitfall["place"] for pitfall in found["traps"]))
    for site in running + emitting if found["phase"] in OUTSIDE_JAX else emitting + running:
        yield site
        yield from site["callers"]
    yield from (*found.get("operations", ()), *found.get("buffers", ()))


def _parts(program: Lowering | None, wanted: Sequence[tuple[str, int | None]]) -> list[Part]:
    """Those of the `wanted` parts that the probe wrote out, and then the whole."""
    held = ((holds, program.parts.get(number)) for holds, number in (*wanted, ("program", None)) if program)
    return [Part(holds=holds, text=e["text"], inputs=e["inputs"], flags=e["flags"]) for holds, e in held if e]


def _pitfalls(question: Question, contrast: Contrast) -> list[Pitfall]:
    """The pitfalls that the sides fall into. For a step, only those count that it brought."""
    sources = contrast.fast.sources
    fast = pitfalls(contrast.fast, contrast.window, Difference(sources, sources, sources))
    slow = pitfalls(contrast.slow, contrast.window, contrast.difference)
    if question.is_step or contrast.one_sided:
        return [pitfall for pitfall in slow if all(pitfall["kind"] != other["kind"] for other in fast)]
    labels = [side.label for side in question.sides][:: -1 if contrast.backwards else 1]
    both = ((labels[1], slow), (labels[0], fast))
    return [{**pitfall, "text": f"{label}: {pitfall['text']}"} for label, found in both for pitfall in found]


class Explainer:
    """`limits` hold for each process, and `budget` for them all."""

    def __init__(self, question: Question, limits: Limits, budget: Budget) -> None:
        self._question, self._limits, self._budget = question, limits, budget
        sides = question.sides[::-1] if question.backwards else question.sides
        suspects = Suspects(question.suspects, reproducer=not question.is_step)
        self._observers = [Observer(side, suspects) for side in sides]
        self._window = sides[-1].window
        self._notes: list[str] = []
        self.hurried = False
        """Whether more time would have shown more."""
        self.failed = False
        """Whether a part is missing because its process failed."""
        self.attached: Attached = {"files": {}, "parts": []}

    def _share(self, share: float) -> Limits:
        return replace(self._limits, seconds=min(self._limits.seconds, share * self._budget.left))

    def _watch(self) -> Contrast:
        """The sides' times are compared, so what the benchmark measures is watched for one side at a time.

        The slow side goes first, with most of the time.
        """
        question, (slow, *others) = self._question, self._observers[::-1]
        side, parts = question.sides[-1], bool(question.runtime) and not question.memory
        watch = partial(Observer.watch, memory=question.memory, clocks=not question.is_step, parts=parts)
        can_overlap = not side.runner.workload.is_users and side.point.device == "cpu" and cores() > 1
        if can_overlap and question.is_step and self._window == "steady":
            seen = watch(slow, self._share(1.0), others)
        else:
            seen = watch(slow, self._share(0.7 if others else 1.0))
            seen += [each for other in others for each in watch(other, self._share(1.0), parts=False)]
        if any(each.stopped_early for each in seen):
            self.hurried = True
            self._notes.append("A profiled run outlasted the time set aside for it, so this covers only its start.")
        if seen[0].missing_hooks:
            self._notes.append("This version of JAX hides some of its phases, whose time counts as Python's.")
        fast = seen[1] if len(seen) > 1 else Observation(seen[0].sources)
        return Contrast(fast, seen[0], self._window, len(seen) == 1, question.backwards, question.memory)

    def _count(self) -> tuple[CallCounts | None, CallCounts | None]:
        limits = self._share(1.0)
        try:
            with ThreadPoolExecutor(1) as pool:
                fast = pool.submit(self._observers[0].count, limits) if len(self._observers) > 1 else None
                slow = self._observers[-1].count(limits)
                counted = (fast.result() if fast else None, slow)
        except MeasureError as error:
            self.hurried, self.failed = True, not isinstance(error, TooSlow)
            self._notes.append(f"Calls were not counted: {error}.")
            return None, None
        if any(counts and counts.stopped_early for counts in counted):
            self.hurried = True
            self._notes.append("Calls were not counted: that outlasted the time set aside for explanations.")
            return None, None
        return counted

    def _operations(self, contrast: Contrast) -> Explanation:
        """The operations that lost the time. It also keeps their program's HLO, and the parts for a reproducer."""
        if not (slowest := operations.slowest(contrast)) or not slowest.slow.profile:
            return {}
        other_jax = bool(self._question.runtime)
        guilty = operations.guilty(contrast, slowest, other_jax=other_jax)
        names = ("after.hlo", "before.hlo") if contrast.backwards else ("before.hlo", "after.hlo")
        texts = (each.profile.hlo if each and each.profile else "" for each in (slowest.fast, slowest.slow))
        self.attached["files"] = {name: text for name, text in zip(names, texts, strict=True) if text}
        self.attached["parts"] = _parts(slowest.slow, guilty[0].parts if guilty else ())
        if guilty and not slowest.slow.profile.by_profiler:
            self._notes.append("JAX's profiler times no operations here, so that share is an estimate.")
        found: Explanation = {"operations": [each.operation for each in guilty]}
        return {**found, "overhead": True} if other_jax and not guilty and operations.grew_alike(slowest) else found

    def explain(self) -> Explanation:
        question, contrast = self._question, self._watch()
        phase = None if question.memory else phases.main_phase(contrast, question.change, question.sides[-1].phases)
        found: Explanation = {
            "format": FORMAT,
            "benchmark": question.sides[-1].benchmark,
            "sides": [side.label for side in question.sides],
            "slower": "before" if question.backwards else "after",
            "window": contrast.window,
            "phase": phase,
            "phases": phases.phases(contrast),
            "counts": phases.counts(contrast),
            "traps": _pitfalls(question, contrast),
        }
        if program := programs.program(contrast, phase, other_jax=bool(question.runtime)):
            found["program"] = program
            if program["same"] and programs.runs_slower(contrast, phase):
                if question.runtime:
                    found["runtime"] = question.runtime
                if sentence := programs.compiled_difference(contrast, other_jax=bool(question.runtime)):
                    found["compiled"] = sentence
        if phase == "execution":
            found.update(self._operations(contrast))
        elif phase == "compiling":
            written = (each for each in contrast.windows[1].programs if each.parts)
            self.attached["parts"] = _parts(max(written, key=lambda each: total(each.operations), default=None), ())
        if folded := stacks(contrast, phase):
            found["stacks"] = folded

        outputs = [contrast.fast.outputs, contrast.slow.outputs][:: -1 if question.backwards else 1]
        in_python = not question.memory and phase in (*python.IN_PYTHON, None)
        counted = self._count() if in_python or values_differ(*outputs) else (None, None)
        calls = python.calls_of(contrast, *counted)
        if question.memory:
            found["memory"], found["buffers"] = python.memory_sites(contrast), operations.new_buffers(contrast)
        elif "runtime" not in found:
            found["python"], found["calls"] = python.time_sites(contrast, phase, calls), python.busier(contrast, calls)
        if not question.memory and (packages := python.by_dependency(contrast, question.owners)):
            found["packages"] = packages
        again = [
            (seen.outputs, t.outputs) for seen, t in zip((contrast.fast, contrast.slow), counted, strict=True) if t
        ]
        repeatable = not any(values_differ(*pair) for pair in again) if again else None
        if compared := compare_outputs(outputs[0], outputs[1], repeatable=repeatable):
            found["outputs"] = compared
        return {**found, "hunks": contrast.difference.hunks(places(found)), "notes": self._notes}
