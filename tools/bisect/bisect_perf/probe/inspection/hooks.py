"""Listening inside JAX, whatever its version. No public interface tells these things."""

from __future__ import annotations

import contextlib
import math
import sys
from time import perf_counter
from typing import Any, Callable, Iterator

from . import cache_misses, hlo
from .frames import Frames, code_lines
from .phases import PhaseTimer

_PHASES = {
    "jaxpr_trace_duration": "tracing",
    "jaxpr_to_mlir_module_duration": "lowering",
    "backend_compile_duration": "compiling",
}
_MOST_PROGRAMS = 400  # Each is kept alive and read later, and a workload that retraces makes them without end.
_MOST_KEPT = 3  # The programs that ran longest keep their last arguments, so that they can be run again.
Call = Callable[..., Any]


def inner_programs(equation: Any) -> list[Any]:
    """The programs that an equation calls. A scatter's or a reduction's function is part of one operation."""
    if equation.primitive.name.startswith(("scatter", "reduce")):
        return []
    values = (
        each for value in equation.params.values() for each in (value if isinstance(value, (tuple, list)) else [value])
    )
    return [value for value in values if hasattr(getattr(value, "jaxpr", value), "eqns")]


class CapturedProgram:
    """A program that JAX lowered. Reading it takes time, so that waits until the workload has ended."""

    def __init__(self, number: int, name: str, jaxpr: Any, module: Any, stack: tuple[int, ...]) -> None:
        self.number, self.name, self.jaxpr, self.module, self.stack = number, name, jaxpr, module, stack
        self.executable: Any = None
        self.seconds, self.fastest = 0.0, math.inf
        self.last_call: tuple[Call, Any, tuple[Any, ...]] | None = None
        self.cache_miss: tuple[str, str, str, str] | None = None

    @property
    def hlo(self) -> str:
        return str(self.executable.hlo_modules()[0].to_string())

    def with_constants(self, *values: Any) -> Any:
        """The program as a function, with the arrays that it closed over as its first arguments."""
        count = len(self.jaxpr.consts)
        return sys.modules["jax"].core.eval_jaxpr(self.jaxpr.jaxpr, values[:count], *values[count:])

    def live_arguments(self, *, used: bool = False) -> list[Any]:
        """Those of its last call, or the ones among them that it uses. Zeros stand in for any that were donated."""
        assert self.last_call
        _, runner, arguments = self.last_call
        return [
            sys.modules["numpy"].zeros(each.shape, each.dtype) if getattr(each, "is_deleted", bool)() else each
            for position, each in enumerate(arguments)
            if not used or position in runner.kept_var_idx
        ]

    def run_again(self) -> Any:
        assert self.last_call
        execute, runner, _ = self.last_call
        return execute(runner, *self.live_arguments())


class JaxHooks:
    def __init__(self, timer: PhaseTimer, frames: Frames, keeps_arguments: bool) -> None:
        self._timer, self._frames, self._keeps_arguments = timer, frames, keeps_arguments
        self._missed: dict[object, cache_misses.Call] = {}
        self._marked: list[Any] = []  # An equation that is alive keeps its identity.
        self.marks: dict[int, int] = {}
        """By an equation's identity, the number in its name scope."""
        self.kept: list[CapturedProgram] = []
        """The programs that can be run again, the one that ran longest first."""
        self._by_identity: dict[int, CapturedProgram] = {}
        self._stages_begun = 0
        self.programs: list[CapturedProgram] = []
        self.missing: list[str] = []
        """The names of the functions to hook that this version of JAX lacks."""

    def imported(self, name: str, module: Any) -> None:
        if name == "jaxlib.xla_client":  # This hook must be in place before `jax.numpy` jits its functions.
            self._wrap("pjit", self._jit, getattr(module, "_xla", None))
        elif name == "jax":
            dispatch, compiler, mlir, pxla = (
                sys.modules.get("jax._src." + each)
                for each in ("dispatch", "compiler", "interpreters.mlir", "interpreters.pxla")
            )
            self._wrap("log_elapsed_time", self._stage, dispatch)
            self._wrap("lower_jaxpr_to_module", self._lower, mlir)
            self._wrap("compile_or_get_cached", self._compile, compiler or dispatch)
            self._wrap("__call__", self._execute, getattr(pxla, "ExecuteReplicated", None))

    def _wrap(self, name: str, hook: Call, owner: Any) -> None:
        original = getattr(owner, name, None)
        if original is None:
            self.missing.append(name)
        else:
            setattr(owner, name, lambda *args, **kwargs: hook(original, *args, **kwargs))

    @contextlib.contextmanager
    def _stage(self, original: Call, /, *args: Any, **kwargs: Any) -> Iterator[None]:
        timer = self._timer
        phase = _PHASES.get(str(kwargs.get("event")).rpartition("/")[2], timer.phase)
        if phase == "tracing" and timer.phase in ("tracing", "lowering"):  # A nested jit is part of the outer one.
            phase = timer.phase
        elif phase != timer.phase:
            timer.window.counts[phase] += 1
            self._stages_begun += 1
        with timer.during(phase), original(*args, **kwargs):
            yield

    def _mark(self, jaxpr: Any) -> None:
        """Give each equation a name scope of its own. HLO itself tells only a library's line, and not who called it."""
        equations = getattr(jaxpr, "jaxpr", jaxpr).eqns
        for position, equation in enumerate(equations):
            if id(equation) not in self.marks:
                source, number = equation.source_info, len(self._marked)
                source = source.replace(name_stack=source.name_stack.extend(f"{hlo.MARK}{number}"))
                equations[position] = marked = equation.replace(source_info=source)
                self.marks[id(marked)] = number
                self._marked.append(marked)
                for inner in inner_programs(marked):
                    self._mark(inner)

    def _lower(self, original: Call, /, *args: Any, **kwargs: Any) -> Any:
        if len(self.programs) < _MOST_PROGRAMS:
            with contextlib.suppress(Exception):
                self._mark(args[1])
        result = original(*args, **kwargs)
        if len(self.programs) < _MOST_PROGRAMS and len(args) >= 2:
            stack = self._frames.stack(code_lines(sys._getframe()))
            program = CapturedProgram(len(self.programs), str(args[0]), args[1], getattr(result, "module", None), stack)
            self.programs.append(program)
            self._by_identity[id(program.module)] = program
            self._timer.window.lowered.append(program.number)
        return result

    def _compile(self, original: Call, /, *args: Any, **kwargs: Any) -> Any:
        executable = original(*args, **kwargs)
        if len(args) >= 2 and (program := self._by_identity.get(id(args[1]))) and not program.executable:
            program.executable = executable
            self._by_identity[id(executable)] = program
        return executable

    def _execute(self, original: Call, runner: Any, /, *args: Any) -> Any:
        """Wait for each execution, so that its time is charged to it and not to whatever reads its result."""
        with self._timer.during("execution"):
            started = perf_counter()
            results = original(runner, *args)
            for result in results:
                if hasattr(result, "block_until_ready"):
                    result.block_until_ready()
            seconds = perf_counter() - started
        window = self._timer.window
        window.counts["execution"] += 1
        if program := self._by_identity.get(id(runner.xla_executable)):
            window.executions[program.number].append(seconds)
            if self._timer.is_open:
                program.seconds, program.fastest = program.seconds + seconds, min(program.fastest, seconds)
            if self._timer.is_open and self._keeps_arguments:
                program.last_call = (original, runner, args)
                self.kept = sorted({*self.kept, program}, key=lambda each: -each.seconds)
                if len(self.kept) > _MOST_KEPT:
                    self.kept.pop().last_call = None
        return results

    def _note_miss(self, name: str, call: cache_misses.Call) -> None:
        """The program that was lowered last was lowered for this call."""
        key = (name, getattr(getattr(call.function, "func", call.function), "__code__", None))
        earlier, self._missed[key] = self._missed.get(key), call
        self.programs[-1].cache_miss = earlier and cache_misses.difference(earlier, call)

    def _jit(self, original: Call, name: str, function: Any, call: Call, /, *args: Any, **kwargs: Any) -> Any:
        """Deny jitted functions their fast path, on which nothing can be seen, and leave out what that costs."""
        timer, static = self._timer, args[:2]

        def slowly(*args: Any, **kwargs: Any) -> Any:
            if timer.phase in ("tracing", "lowering"):
                return call(*args, **kwargs)
            timer.charge_elapsed()
            window, stages_begun, lowered = timer.window, self._stages_begun, len(self.programs)
            spent, sampled = window.seconds["dispatch"], len(window.samples)
            with timer.during("dispatch"):
                results, fast_path, *rest = call(*args, **kwargs)
            if fast_path is not None and stages_begun == self._stages_begun:
                window.seconds["dispatch"] = spent
                del window.samples[sampled:]
            elif len(self.programs) > lowered:
                with contextlib.suppress(Exception):  # The user's own `__eq__` may raise anything.
                    self._note_miss(name, cache_misses.call_of(function, static, args, kwargs))
            return (results, None, *rest)

        return original(name, function, slowly, *args, **kwargs)
