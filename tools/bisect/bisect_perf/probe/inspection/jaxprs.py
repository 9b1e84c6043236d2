"""Reading a lowered program: its operations, the lines that emitted them, and what XLA makes of it."""

from __future__ import annotations

import collections
import contextlib
import hashlib
import math
import re
from time import perf_counter
from typing import Any, Iterator, NamedTuple

from . import hlo
from .frames import CodeLine, Frames, is_hidden
from .hooks import CapturedProgram

_JAX = re.compile(r"/jax/(?!.*/(?:site|dist)-packages/)(_src|experimental|interpreters)/")
_JAX_LIBRARY = re.compile(r"/jax/_src/(numpy/|lax/|nn/|scipy/|ops/|image/|random)")
_READS_A_PART = ("gather", "slice", "dynamic_slice")
_HEAVIEST = 3  # Each operation that is timed costs a compilation of its own.
_WORTH_TIMING = 1e5  # An operation with less work than this takes about as long as calling it does.


class TracedOperation(NamedTuple):
    equation: Any
    stack: tuple[int, ...]
    transposed: bool
    trips: int
    """How many times it runs, which is the product of the lengths of the scans around it."""

    @property
    def signature(self) -> str:
        ins, outs = (", ".join(map(_type, side)) for side in (self.equation.invars, self.equation.outvars))
        return f"{ins} → {outs}"

    @property
    def work(self) -> float:
        """A rough count of steps. Unlike XLA's flops, it includes the zeros that a dilation inserts."""
        equation, kind = self.equation, self.equation.primitive.name
        ins, outs = ([_shape(variable) for variable in side] for side in (equation.invars, equation.outvars))
        size = sum(map(math.prod, outs))
        if kind == "dot_general":
            size *= math.prod(ins[0][axis] for axis in equation.params["dimension_numbers"][0][0])
        elif kind == "conv_general_dilated":
            size *= math.prod(ins[1]) // max(1, ins[1][equation.params["dimension_numbers"][1][0]])
        elif kind not in _READS_A_PART:
            size = max([size, *map(math.prod, ins)])
        return float(size * self.trips)


def _shape(variable: Any) -> tuple[int, ...]:
    return tuple(getattr(variable.aval, "shape", ()))


def _type(variable: Any) -> str:
    return f"{getattr(variable.aval, 'dtype', 'token')}[{','.join(map(str, _shape(variable)))}]"


def _inner(equation: Any) -> list[Any]:
    """The programs that an equation calls. A scatter's or a reduction's function is part of one operation."""
    if equation.primitive.name.startswith(("scatter", "reduce")):
        return []
    values = (
        each for value in equation.params.values() for each in (value if isinstance(value, (tuple, list)) else [value])
    )
    return [value for value in values if hasattr(getattr(value, "jaxpr", value), "eqns")]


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


def _compiled_steps(executable: Any) -> list[Any]:
    with contextlib.suppress(Exception):
        return hlo.steps(executable.hlo_modules()[0].to_string())
    return []


def _time_alone(equation: Any) -> float:
    import jax
    import numpy as np

    operands = [jax.device_put(np.ones(_shape(variable), variable.aval.dtype)) for variable in equation.invars]
    alone = jax.jit(lambda *args: equation.primitive.bind(*args, **equation.params)).lower(*operands).compile()
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.3:
        started = perf_counter()
        jax.block_until_ready(alone(*operands))
        times.append(perf_counter() - started)
    return min(times)


class ProgramReader:
    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._operations: dict[int, list[TracedOperation]] = {}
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
            here = TracedOperation(equation, stack, transposed or outer.transposed, length * outer.trips)
            inner = _inner(equation)
            if not inner or equation.primitive.name in ("scan", "while", "cond"):
                yield here._replace(trips=0) if inner else here
            for each in inner:
                yield from self._walk(each, here)

    def _is_users(self, jaxpr: Any) -> bool:
        """Was any code but JAX's own traced? Otherwise this is one step of an eager computation."""
        return any(
            any(not _JAX.search(code.co_filename) and not is_hidden(code) for code, _ in self._emitters(equation)[0])
            or any(map(self._is_users, _inner(equation)))
            for equation in getattr(jaxpr, "jaxpr", jaxpr).eqns
        )

    def describe(self, program: CapturedProgram, is_costly: bool) -> dict[str, Any]:
        operations: list[TracedOperation] = []
        text, jitted, call = "", True, TracedOperation(None, program.stack, False, 1)
        with contextlib.suppress(Exception):  # The rest is still worth having from a JAX that has moved on.
            operations, jitted = list(self._walk(program.jaxpr, call, top=True)), self._is_users(program.jaxpr)
            text = _hash(program.module.operation.get_asm(enable_debug_info=False, large_elements_limit=64))
        self._operations[program.number] = operations
        if program.executable and (not text or text not in self._costs):
            self._costs[text] = _costs(program.executable)
        rows: dict[tuple[Any, ...], list[float]] = collections.defaultdict(lambda: [0, 0.0])
        for operation in operations:
            row = rows[operation.equation.primitive.name, operation.stack]
            row[0] += 1
            row[1] += operation.work
        outline = sorted(f"{each.equation.primitive.name} {each.signature} {each.trips}" for each in operations)
        return {
            "name": re.sub(r"^jit[_(](.*?)\)?$", r"\1", program.name),
            "stack": program.stack,
            "jitted": jitted,
            "text": text,
            "outline": _hash("\n".join(outline)) if outline else "",
            "operations": [(*key, *row) for key, row in rows.items()],
            "costs": self._costs.get(text, {}) if program.executable else {},
            "compiled": _compiled_steps(program.executable) if is_costly else [],
        }

    def heaviest(self, program: CapturedProgram) -> Iterator[dict[str, Any]]:
        """The operations that look costliest, each compiled and timed by itself. Those in loops are left out."""
        operations = self._operations[program.number] if program.seconds else []
        candidates = (each for each in operations if each.trips == 1 and each.work >= _WORTH_TIMING)
        for operation in sorted(candidates, key=lambda each: -each.work)[:_HEAVIEST]:
            with contextlib.suppress(Exception):
                dilation = operation.equation.params.get("lhs_dilation") or ()
                yield {
                    "kind": operation.equation.primitive.name,
                    "signature": operation.signature,
                    "transposed": operation.transposed,
                    "dilation": [int(step) for step in dilation] if max(dilation, default=1) > 1 else [],
                    "stack": operation.stack,
                    "seconds": _time_alone(operation.equation),
                }
