"""Reading what XLA made of a program: the instructions of its optimised HLO, and the JAX operations behind them."""

from __future__ import annotations

import collections
import math
import re
from typing import Iterator, NamedTuple

MARK = "bisect_perf_"
"""With a number, this is the name scope of one of JAX's operations. XLA keeps it on whatever it makes of that."""
_COMPUTATION = re.compile(r"^(ENTRY )?%?([\w.-]+) [^\n]*\{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_INSTRUCTION = re.compile(r"^ +(?:ROOT )?%?([\w.-]+) = (.*?) ([a-z][\w-]*)\((.*)$", re.MULTILINE)
_CALLED = re.compile(r"(?:body|condition|to_apply|calls|_computations?)=(\{[^}]*\}|%?[\w.-]+)")
_ARRAY = re.compile(r"([a-z]+(\d*)\w*)\[([\d,]*)\]")
_LIBRARY = re.compile(r'custom_call_target="([^"]+)"|kind=kCustom.*?"kind":"([^"]+)"')
_TRIPS = re.compile(r'"known_trip_count":\{"n":"(\d+)"')
_SOURCES = re.compile(r"^FileNames\n.*?^StackFrames\n.*?\n\n|, metadata=\{(?:[^\"}]|\"[^\"]*\")*\}", re.M | re.S)
_FREE = ("parameter", "constant", "tuple", "get-tuple-element", "bitcast")
_CONTROL = ("while", "call", "conditional")
_COSTLY = ("convolution", "dot", "sort", "scatter", "dynamic-update-slice", "gather", "reduce-window", "reduce")
"""A fusion is known by the first of these that it holds."""


class Instruction(NamedTuple):
    name: str
    shape: str
    opcode: str
    rest: str
    computation: str

    @property
    def marks(self) -> list[int]:
        return [int(number) for number in re.findall(MARK + r"(\d+)", self.rest)]

    @property
    def called(self) -> list[str]:
        return re.findall(r"[\w.-]+", " ".join(_CALLED.findall(self.rest)))

    @property
    def array(self) -> tuple[str, int, int]:
        """The type of the largest array that it makes, with that array's elements and bytes."""
        found = [("", 0, 0)]
        for each in _ARRAY.finditer(self.shape):
            elements = math.prod(map(int, filter(None, each[3].split(","))))
            found.append((each[0], elements, elements * int(each[2] or 8) // 8))
        return max(found, key=lambda array: array[2])


class Step(NamedTuple):
    """An instruction that does work. A fusion is one step, whatever it holds."""

    instruction: Instruction
    around: tuple[Instruction, ...]
    """The loops, calls and conditionals that it lies in, the outermost first."""

    @property
    def loops(self) -> list[Instruction]:
        return [each for each in self.around if each.opcode == "while"]

    @property
    def runs(self) -> float:
        """How often it runs. That is infinite in a loop whose length XLA does not know."""
        trips = (_TRIPS.search(loop.rest) for loop in self.loops)
        return math.prod(max(1, int(found[1])) if found else math.inf for found in trips)


def without_sources(text: str) -> str:
    """HLO without the names of the files and functions that it was traced from."""
    return _SOURCES.sub("", text)


class Module:
    def __init__(self, text: str) -> None:
        found = _COMPUTATION.findall(text)
        self._bodies = {
            name: [Instruction(*each, name) for each in _INSTRUCTION.findall(body)]  # type: ignore[call-arg]
            for _, name, body in found
        }
        self.steps = [step for entry, name, _ in found if entry for step in self._steps(name, ())]

    def _steps(self, computation: str, around: tuple[Instruction, ...]) -> Iterator[Step]:
        for instruction in self._bodies.get(computation, ()):
            if instruction.opcode not in _FREE:
                yield Step(instruction, around)
            for called in instruction.called if instruction.opcode in _CONTROL else ():
                yield from self._steps(called, (*around, instruction))

    def kinds(self) -> list[tuple[str, bool, str, int, int]]:
        """Each kind of step: its name, whether it is in a loop, its array, that array's size, and their number."""
        counted: collections.Counter[tuple[str, bool, str, int]] = collections.Counter()
        for step in self.steps:
            instruction, library = step.instruction, _LIBRARY.search(step.instruction.rest)
            if instruction.opcode != "call":
                kind = f"library {library[1] or library[2]}" if library else instruction.opcode
                counted[(kind, bool(step.loops), *instruction.array[:2])] += 1
        return [(*kind, times) for kind, times in counted.items()]

    def heart(self, instruction: Instruction) -> Instruction:
        """What a fusion or a call is there for. Any other instruction stands for itself."""
        if instruction.opcode not in ("fusion", "call"):
            return instruction
        bodies = (self._bodies.get(name, ()) for name in instruction.called)
        inside = [self.heart(each) for body in bodies for each in body if each.opcode not in _FREE]
        costly = (each for opcode in ("while", *_COSTLY) for each in inside if each.opcode == opcode)
        return next(costly, inside[-1] if inside else instruction)

    def _neighbours(self, start: Instruction) -> Iterator[Instruction]:
        """The instructions whose values flow into or out of one, the nearest first, and operands before users."""
        body = self._bodies[start.computation]
        operands = {each.name: set(re.findall(r"%([\w.-]+)", each.rest)) for each in body}
        reached = [start]
        for here in reached:
            before = [each for each in body if each.name in operands[here.name] and each.opcode != "parameter"]
            after = [each for each in body if here.name in operands[each.name] and each.opcode != "tuple"]
            for each in before + after:
                if each not in reached:
                    reached.append(each)
                    yield each

    def marks(self, step: Step) -> list[int]:
        """The marks of the JAX operation that a step comes from. One that XLA added, as a copy, takes its value's."""
        instruction = step.instruction
        if instruction.opcode != "copy" and (own := self.heart(instruction).marks or instruction.marks):
            return own
        for each in self._neighbours(instruction):
            if each.opcode not in (*_FREE, "copy") and (marks := self.heart(each).marks or each.marks):
                return marks
        return self.marks(Step(step.around[-1], step.around[:-1])) if step.around else []
