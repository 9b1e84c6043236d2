"""Listening inside JAX, whatever its version. No public interface tells these things."""

from __future__ import annotations

import contextlib
import sys
from time import perf_counter
from typing import Any, Callable, Iterator

from .frames import Frames, code_lines
from .phases import PhaseTimer

_PHASES = {
    "jaxpr_trace_duration": "tracing",
    "jaxpr_to_mlir_module_duration": "lowering",
    "backend_compile_duration": "compiling",
}
_MOST_PROGRAMS = 400  # Each is kept alive and read later, and a workload that retraces makes them without end.
Call = Callable[..., Any]


class CapturedProgram:
    """A program that JAX lowered. Reading it takes time, so that waits until the workload has ended."""

    def __init__(self, number: int, name: str, jaxpr: Any, module: Any, stack: tuple[int, ...]) -> None:
        self.number, self.name, self.jaxpr, self.module, self.stack = number, name, jaxpr, module, stack
        self.executable: Any = None
        self.seconds = 0.0


class JaxHooks:
    def __init__(self, timer: PhaseTimer, frames: Frames) -> None:
        self._timer, self._frames = timer, frames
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

    def _lower(self, original: Call, /, *args: Any, **kwargs: Any) -> Any:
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
                program.seconds += seconds
        return results

    def _jit(self, original: Call, name: str, function: Any, call: Call, /, *args: Any, **kwargs: Any) -> Any:
        """Deny jitted functions their fast path, on which nothing can be seen, and leave out what that costs."""
        timer = self._timer

        def slowly(*args: Any, **kwargs: Any) -> Any:
            if timer.phase in ("tracing", "lowering"):
                return call(*args, **kwargs)
            timer.charge_elapsed()
            window, stages_begun = timer.window, self._stages_begun
            spent, sampled = window.seconds["dispatch"], len(window.samples)
            with timer.during("dispatch"):
                results, fast_path, *rest = call(*args, **kwargs)
            if fast_path is not None and stages_begun == self._stages_begun:
                window.seconds["dispatch"] = spent
                del window.samples[sampled:]
            return (results, None, *rest)

        return original(name, function, slowly, *args, **kwargs)
