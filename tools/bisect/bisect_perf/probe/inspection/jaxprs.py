"""Reading a lowered program: its operations, the lines that emitted them, and what XLA makes of it."""

from __future__ import annotations

import collections
import contextlib
import hashlib
import math
import re
from dataclasses import dataclass
from typing import Any, Iterator, Mapping, Sequence

from . import hlo
from .frames import CodeLine, Frames, is_hidden
from .hooks import CapturedProgram, inner_programs

_JAX = re.compile(r"/jax/(?!.*/(?:site|dist)-packages/)(_src|experimental|interpreters)/")
_JAX_LIBRARY = re.compile(r"/jax/_src/(numpy/|lax/|nn/|scipy/|ops/|image/|random)")
_READS_A_PART = ("gather", "slice", "dynamic_slice")
_LARGE_BUFFER = 2**20
_PRIMITIVES = {"convolution": "conv_general_dilated", "dot": "dot_general"}


@dataclass(frozen=True, eq=False)
class TracedOperation:
    equation: Any
    stack: tuple[int, ...]
    transposed: bool
    trips: int
    """How many times it runs, which is the product of the lengths of the scans around it."""
    marks: tuple[int, ...] = ()
    """The numbers in the name scopes of the calls around it, and last its own."""
    loop: TracedOperation | None = None
    """The outermost loop around it."""

    @property
    def kind(self) -> str:
        return str(self.equation.primitive.name)

    @property
    def is_loop(self) -> bool:
        return self.equation is not None and self.kind in ("scan", "while")

    @property
    def outermost(self) -> TracedOperation:
        return self.loop or self

    @property
    def operands(self) -> list[Any]:
        """The types of its inputs, other than literals."""
        return [variable.aval for variable in self.equation.invars if not hasattr(variable, "val")]

    def function(self, *operands: Any) -> Any:
        given = iter(operands)
        values = [variable.val if hasattr(variable, "val") else next(given) for variable in self.equation.invars]
        return self.equation.primitive.bind(*values, **self.equation.params)

    @property
    def signature(self) -> str:
        ins, outs = (", ".join(map(_type, side)) for side in (self.equation.invars, self.equation.outvars))
        return f"{ins} → {outs}"

    @property
    def work(self) -> float:
        """A rough count of steps. Unlike XLA's flops, it includes the zeros that a dilation inserts."""
        equation, kind = self.equation, self.kind
        if inner_programs(equation):
            return 0.0
        ins, outs = ([_shape(variable) for variable in side] for side in (equation.invars, equation.outvars))
        size = sum(map(math.prod, outs))
        if kind == "dot_general":
            size *= math.prod(ins[0][axis] for axis in equation.params["dimension_numbers"][0][0])
        elif kind == "conv_general_dilated":
            size *= math.prod(ins[1]) // max(1, ins[1][equation.params["dimension_numbers"][1][0]])
        elif kind == "sort":
            size *= size.bit_length()
        elif kind not in _READS_A_PART:
            size = max([size, *map(math.prod, ins)])
        return float(size * self.trips)


def _shape(variable: Any) -> tuple[int, ...]:
    return tuple(getattr(variable.aval, "shape", ()))


def _type(variable: Any) -> str:
    return f"{getattr(variable.aval, 'dtype', 'token')}[{','.join(map(str, _shape(variable)))}]"


def origin_of(module: hlo.Module, step: hlo.Step, operations: Sequence[TracedOperation]) -> TracedOperation | None:
    """The operation that a step of the compiled program comes from."""
    marks, heart = module.marks(step), module.heart(step.instruction)
    if not heart.marks and (kind := _PRIMITIVES.get(heart.opcode)):
        # XLA has rewritten it and dropped its mark. It is the one of its kind and size that lies nearest.
        alike = [e for e in operations if e.kind == kind and math.prod(_shape(e.equation.outvars[0])) == heart.array[1]]
        if alike:
            return min(alike, key=lambda each: abs(each.marks[-1] - max(marks, default=0)))
    return marked(marks, operations)


def marked(marks: Sequence[int], operations: Sequence[TracedOperation]) -> TracedOperation | None:
    """An operation in a function that is called twice has one mark of its own, and those of either call."""
    within = [each for each in operations if marks and marks[-1] in each.marks]
    return max(within, key=lambda each: (each.marks[-1] == marks[-1], len({*marks} & {*each.marks})), default=None)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _costs(executable: Any) -> dict[str, float]:
    costs: dict[str, float] = {}
    with contextlib.suppress(Exception):
        try:
            analysis = executable.cost_analysis()
        except Exception:
            from jax._src.lib import xla_client

            analysis = xla_client._xla.hlo_module_cost_analysis(executable.client, executable.hlo_modules()[0])
        costs.update(flops=analysis.get("flops", 0.0), bytes=analysis.get("bytes accessed", 0.0))
    with contextlib.suppress(Exception):
        costs["temporary"] = executable.get_compiled_memory_stats().temp_size_in_bytes
    return {name: float(value) for name, value in costs.items() if 0 <= value < math.inf}


def _buffers(module: hlo.Module, operations: Sequence[TracedOperation]) -> Iterator[tuple[str, str, int, Any]]:
    """The large arrays that a program makes, each type once: its type, opcode and bytes, and the stack behind it."""
    making = (step for step in reversed(module.steps) if step.instruction.opcode not in ("while", "conditional"))
    for (array, _, size), step in {step.instruction.array: step for step in making}.items():
        if size >= _LARGE_BUFFER and (origin := origin_of(module, step, operations)):
            yield array, module.heart(step.instruction).opcode, size, origin.stack


class ProgramReader:
    def __init__(self, frames: Frames, marks: Mapping[int, int], memory: bool) -> None:
        self._frames, self._marks, self._memory = frames, marks, memory
        self.operations: dict[int, list[TracedOperation]] = {}
        """By the number of each program that has been described."""
        self._costs: dict[str, dict[str, float]] = {}
        self._lines: dict[tuple[int, int], int] = {}

    def _emitters(self, equation: Any) -> tuple[list[CodeLine], list[CodeLine]]:
        """The frames inside the function that was being traced, and those around it."""
        traceback = equation.source_info.traceback
        found: list[CodeLine] = []
        inside = None
        for code, offset in zip(*traceback.raw_frames()) if traceback else ():
            if not _JAX.search(code.co_filename) or _JAX_LIBRARY.search(code.co_filename):
                if (id(code), offset) not in self._lines:
                    self._lines[id(code), offset] = traceback.code_addr2line(code, offset)
                found.append((code, self._lines[id(code), offset]))
            elif inside is None and code.co_name.startswith("trace_to_") and "nounits" not in code.co_name:
                inside = len(found)
        if inside is None:  # Newer versions end a traceback where the trace began, short of the process's first frame.
            inside = 0 if found and found[-1][0].co_name == "_run_module_as_main" else len(found)
        return found[:inside], found[inside:]

    def _walk(self, jaxpr: Any, outer: TracedOperation, top: bool = False) -> Iterator[TracedOperation]:
        for equation in getattr(jaxpr, "jaxpr", jaxpr).eqns:
            inside, around = self._emitters(equation)
            # An inner function is traced once and then cached, so only its own frames hold for this call.
            stack = self._frames.stack(inside) + (self._frames.stack(around) if top and around else outer.stack)
            names = equation.source_info.name_stack.stack
            transposed = any(type(name).__name__ == "Transform" and name.name == "transpose" for name in names)
            length = equation.params["length"] if equation.primitive.name == "scan" else 1
            marks = (*outer.marks, self._marks.get(id(equation), -1))
            loop = outer.outermost if outer.outermost.is_loop else None
            here = TracedOperation(equation, stack, transposed or outer.transposed, length * outer.trips, marks, loop)
            inner = inner_programs(equation)
            if not inner or here.kind in ("scan", "while", "cond"):
                yield here
            for each in inner:
                yield from self._walk(each, here)

    def _is_users(self, jaxpr: Any) -> bool:
        """Was any code but JAX's own traced? Otherwise this is one step of an eager computation."""
        return any(
            any(not _JAX.search(code.co_filename) and not is_hidden(code) for code, _ in self._emitters(equation)[0])
            or any(map(self._is_users, inner_programs(equation)))
            for equation in getattr(jaxpr, "jaxpr", jaxpr).eqns
        )

    def describe(self, program: CapturedProgram, is_costly: bool) -> dict[str, Any]:
        operations: list[TracedOperation] = []
        text, jitted, call = "", True, TracedOperation(None, program.stack, False, 1)
        with contextlib.suppress(Exception):  # The rest is still worth having from a JAX that has moved on.
            operations, jitted = list(self._walk(program.jaxpr, call, top=True)), self._is_users(program.jaxpr)
            text = _hash(program.module.operation.get_asm(enable_debug_info=False, large_elements_limit=64))
        self.operations[program.number] = operations
        if program.executable and (not text or text not in self._costs):
            self._costs[text] = _costs(program.executable)
        rows: dict[tuple[Any, ...], list[float]] = collections.defaultdict(lambda: [0, 0.0])
        for operation in operations:
            row = rows[operation.kind, operation.stack]
            row[0] += 1
            row[1] += operation.work
        outline = sorted(f"{each.kind} {each.signature} {each.trips}" for each in operations)
        module = hlo.Module("")
        with contextlib.suppress(Exception):
            module = hlo.Module(program.hlo) if is_costly else module
        return {
            "name": re.sub(r"^jit[_(](.*?)\)?$", r"\1", program.name),
            "stack": program.stack,
            "jitted": jitted,
            "text": text,
            "outline": _hash("\n".join(outline)) if outline else "",
            "operations": [(*key, *row) for key, row in rows.items()],
            "costs": self._costs.get(text, {}) if program.executable else {},
            "compiled": module.kinds(),
            "buffers": list(_buffers(module, operations)) if self._memory else [],
            "cache_miss": program.cache_miss,
        }
