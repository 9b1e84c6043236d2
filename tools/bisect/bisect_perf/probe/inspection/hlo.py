"""Reading what XLA made of a program: the steps of its optimised HLO, and which of them lie in a loop."""

from __future__ import annotations

import collections
import math
import re
from typing import Iterator

_COMPUTATION = re.compile(r"^(ENTRY )?%?([\w.-]+) [^\n]*\{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_INSTRUCTION = re.compile(r"^ +(?:ROOT )?%?[\w.-]+ = (.*?) ([a-z][\w-]*)\((.*)$", re.MULTILINE)
_CALLED = re.compile(r"(?:body|condition|to_apply|calls|_computations?)=(\{[^}]*\}|%?[\w.-]+)")
_ARRAY = re.compile(r"\w+\[([\d,]*)\]")
_LIBRARY = re.compile(r'custom_call_target="([^"]+)"|kind=kCustom.*?"kind":"([^"]+)"')
_FREE = ("parameter", "constant", "tuple", "get-tuple-element", "bitcast")
_CONTROL = ("while", "call", "conditional")


def _steps(bodies: dict[str, str], name: str, in_loop: bool) -> Iterator[tuple[str, bool, str, int]]:
    for shape, opcode, rest in _INSTRUCTION.findall(bodies.get(name, "")):
        if opcode in _CONTROL:
            for called in re.findall(r"[\w.-]+", " ".join(_CALLED.findall(rest))):
                yield from _steps(bodies, called, in_loop or opcode == "while")
        if opcode not in (*_FREE, "call"):
            library, array = _LIBRARY.search(rest), _ARRAY.search(shape)
            elements = math.prod(map(int, filter(None, array[1].split(",")))) if array else 0
            kind = f"library {library[1] or library[2]}" if library else opcode
            yield kind, in_loop, array[0] if array else "", elements


def steps(text: str) -> list[tuple[str, bool, str, int, int]]:
    """Each step's kind, whether it is in a loop, the array that it makes, that array's size, and how many there are.

    A fusion is one step, whatever it holds.
    """
    found = _COMPUTATION.findall(text)
    bodies = {name: body for _, name, body in found}
    counted = collections.Counter(step for entry, name, _ in found if entry for step in _steps(bodies, name, False))
    return [(*step, times) for step, times in counted.items()]
