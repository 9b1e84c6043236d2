"""Derive the measures of a workload, jitted or eager."""

from __future__ import annotations

import functools
from typing import Any, Callable, ClassVar, Sequence

from ._memory import device_peak, process_peak
from ._runtime import clear_caches, start, wait
from ._suite import Measure, Program, Suite
from ._timing import Reading, once, repeatedly
from ._workload import PHASES, Workload


class Stages:
    """One program on its way through `jit`. Each stage happens once, when it is first needed."""

    def __init__(self, program: Program) -> None:
        self.function, self.args = program

    @functools.cached_property
    def lowered(self) -> tuple[Any, Reading]:
        import jax

        clear_caches()
        return once(lambda: jax.jit(self.function).lower(*self.args))

    @functools.cached_property
    def compiled(self) -> tuple[Any, Reading]:
        return once(self.lowered[0].compile)

    @functools.cached_property
    def run(self) -> Reading:
        executable = self.compiled[0]
        return repeatedly(lambda: wait(executable(*self.args)))


@functools.lru_cache(maxsize=1)
def _memo(module: str, suite: str, size: Any) -> dict[str, Any]:
    """What this process has built for the current workload. asv makes a new instance for each benchmark."""
    return {}


class Derived(Suite):
    """The measures that jitted and eager workloads share."""

    phases: ClassVar[Sequence[str]] = PHASES
    has_init: ClassVar[bool] = False
    """Whether to time the workload's `init`."""
    main_phase: ClassVar[str] = "grad_x"
    """The phase whose memory and first call are measured."""
    has_first_call: ClassVar[bool] = False

    def workload(self, size: Any) -> Workload:
        raise TypeError(type(self).__name__ + " defines no workload")

    def call(self, phase: str, size: Any) -> Program:
        """A phase as a user would call it."""
        return self.built(size).program(phase)

    def built(self, size: Any) -> Workload:
        memo = _memo(self.__module__, type(self).__qualname__, size)
        if "workload" not in memo:
            start()
            memo["workload"] = wait(self.workload(size))
        workload: Workload = memo["workload"]
        return workload

    @classmethod
    def measures(cls) -> list[Measure]:
        measures = [
            Measure("peak_memory", cls._peak_memory, "bytes", isolated=True, costly=True),
            Measure("device_memory", cls._device_memory, "bytes", True, costly=True, check=device_peak),
        ]
        if cls.has_first_call:
            name = cls.main_phase + "_first_call"
            measures.insert(0, Measure(name, cls._first_call, isolated=True, costly=True))
        if cls.has_init:
            measures.insert(0, Measure("init", cls._init, costly=True))
        return measures

    def _init(self, size: Any) -> Reading:
        init = self.built(size).init
        if init is None:
            raise TypeError(type(self).__name__ + " sets has_init, but its workload has no init")
        clear_caches()
        return once(lambda: wait(init()))[1]

    def _first_call(self, size: Any) -> Reading:
        function, args = self.call(self.main_phase, size)
        clear_caches()
        return once(lambda: wait(function(*args)))[1]

    def _peak_memory(self, size: Any) -> Reading:
        self._first_call(size)
        return Reading(process_peak())

    def _device_memory(self, size: Any) -> Reading:
        self._first_call(size)
        return Reading(device_peak())


class Jitted(Derived):
    """Lowering, compile and run time of each phase under `jit`."""

    has_grad_ratio: ClassVar[bool] = False
    """Whether to track the run time of grad_x over that of grad_params."""

    @classmethod
    def measures(cls) -> list[Measure]:
        stages: dict[str, Callable[[Stages], Reading]] = {
            "lower": lambda stages: stages.lowered[1],
            "compile": lambda stages: stages.compiled[1],
            "run": lambda stages: stages.run,
        }
        measures = [
            Measure(phase + "_" + name, functools.partial(cls._stage, phase=phase, read=read))
            for phase in cls.phases
            for name, read in stages.items()
        ]
        if cls.has_grad_ratio:
            measures.append(Measure("grad_ratio", cls._grad_ratio, "ratio"))
        return measures + super().measures()

    def call(self, phase: str, size: Any) -> Program:
        import jax

        function, args = super().call(phase, size)
        return jax.jit(function), args

    def program(self, measure: str, size: Any) -> Program | None:
        for phase in self.phases:
            if measure.startswith("track_" + phase + "_"):
                return self.built(size).program(phase)
        return self.built(size).program(self.main_phase) if measure.endswith("_memory") else None

    def stages(self, phase: str, size: Any) -> Stages:
        memo = _memo(self.__module__, type(self).__qualname__, size)
        if phase not in memo:
            memo[phase] = Stages(self.built(size).program(phase))
        stages: Stages = memo[phase]
        return stages

    def _stage(self, size: Any, phase: str, read: Callable[[Stages], Reading]) -> Reading:
        return read(self.stages(phase, size))

    def _grad_ratio(self, size: Any) -> Reading:
        return Reading(self.stages("grad_x", size).run.value / self.stages("grad_params", size).run.value)


class Eager(Derived):
    """Run time of each phase with no `jit` around it, after one call that fills the caches."""

    phases: ClassVar[Sequence[str]] = ("forward",)
    main_phase = "forward"

    @classmethod
    def measures(cls) -> list[Measure]:
        runs = [Measure(phase + "_run", functools.partial(cls._run, phase=phase)) for phase in cls.phases]
        return runs + super().measures()

    def _run(self, size: Any, phase: str) -> Reading:
        function, args = self.call(phase, size)
        wait(function(*args))
        return repeatedly(lambda: wait(function(*args)))
