"""A small description of all that a value holds, to tell whether two processes computed the same.

It is a list of leaves: one for each array, number, text and container. A leaf has these keys.

- `path` is a digest of the keys and attributes that lead to it, and `type` and `shape` say what it is.
- `hash` is a digest of all its content. Text may be private, so none is kept.
- `values` are a sample of its floating-point numbers, which tells rounding from a real difference.
- `whole` is false if some of it could not be read.
- `kind` is `value`, `attribute` for a value inside an object, `structure` for what only holds or names others, or
  `traced` for what is known only by the result that it goes into, as one of JAX's tracers is.
"""

from __future__ import annotations

import collections
import contextlib
import copyreg
import hashlib
import sys
import types
from typing import Any, Callable, Dict, Iterable

Leaf = Dict[str, Any]
SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_MOST_LEAVES = 200  # The others share one more leaf, so the description is small however large the value is.
_VALUES = 64  # So many values are sampled from each array, evenly spaced.
_MOST_OBJECTS = 300_000  # Reading this many takes a few seconds.
# So much of a list, a text or an array takes about as long to read as one object.
_SCALARS_AN_OBJECT, _CHARACTERS_AN_OBJECT, _BYTES_AN_OBJECT = 20, 256, 4096
_CHUNK = 2**16  # Elements are hashed this many at a time, so that no large array is copied.
_ARRAY_LIBRARIES = ("jax", "jaxlib", "torch", "tensorflow")
_HEAP_TYPE = 1 << 9  # CPython's flag of a class that was made at run time.


class _TooLarge(BaseException):
    """It passes the handlers of what cannot be read."""


def _hash(chunks: Iterable[bytes]) -> str:
    found = hashlib.sha256()
    for chunk in chunks:
        found.update(chunk)
    return found.hexdigest()[:32]


def _hash_of(value: Any) -> str:
    return _hash([ascii(value).encode()])


def unread(name: str) -> Leaf:
    """The leaf of something whose content is not known."""
    return {"path": name, "type": name, "shape": [], "kind": "structure", "hash": "", "whole": False}


class Summary:
    """One leaf that stands for many."""

    def __init__(self) -> None:
        self.leaf = {**unread("others"), "whole": True}

    def add(self, leaf: Leaf) -> None:
        own = self.leaf
        own["hash"] = _hash_of([own["hash"], leaf["path"], leaf["type"], leaf["shape"], leaf["hash"]])
        own["whole"] = own["whole"] and leaf["whole"]
        if "values" in leaf:
            own["values"] = []


def _has_only_attributes(cls: type) -> bool:
    """Whether all of an instance's state is in its `__dict__` and slots, and none in compiled code."""
    return all(
        base.__flags__ & _HEAP_TYPE
        and not isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        and (base.__dictoffset__ or "__slots__" in vars(base))
        for base in cls.__mro__[:-1]
    )


def _attributes(value: Any) -> dict[str, Any]:
    found = dict(vars(value)) if type(value).__dictoffset__ else {}
    for base in (base for base in type(value).__mro__ if "__slots__" in vars(base)):
        for name, slot in vars(base).items():
            if isinstance(slot, types.MemberDescriptorType):
                with contextlib.suppress(AttributeError):  # The slot is empty.
                    found[name] = slot.__get__(value)
    return found


def _compiled_state(value: Any) -> list[Any]:
    """What `pickle` would save of an object. It raises for one that cannot be saved, such as a generator or a file."""
    if isinstance(value, types.FunctionType):
        return [value.__qualname__, value.__defaults__, [cell.cell_contents for cell in value.__closure__ or ()]]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    reduce = copyreg.dispatch_table.get(type(value))
    saved: Any = reduce(value) if reduce else value.__reduce_ex__(4)
    return [saved] if isinstance(saved, str) else [*saved[1:3], *(list(items or ()) for items in saved[3:5])]


class Describer:
    """All its descriptions share one limit on their work. A value that goes past it is left unread."""

    def __init__(self) -> None:
        self._left: float = _MOST_OBJECTS

    @property
    def is_spent(self) -> bool:
        return self._left < 1

    def _spend(self, objects: float) -> None:
        self._left -= objects
        if self._left < 0:
            raise _TooLarge

    def describe(self, value: Any) -> list[Leaf]:
        leaves: list[Leaf] = []
        others = Summary()

        def add(leaf: Leaf) -> None:
            (leaves.append if len(leaves) < _MOST_LEAVES else others.add)(leaf)

        try:
            self._walk(value, "", "value", (), add)
        except _TooLarge:
            return [unread("too large")]
        return [*leaves, others.leaf] if others.leaf["hash"] else leaves

    def _array(self, array: Any) -> Leaf:
        flat = array.reshape(-1) if array.flags.c_contiguous else array.flat
        chunks = (flat[start : start + _CHUNK].tobytes() for start in range(0, array.size, _CHUNK))
        found = {"type": str(array.dtype), "shape": list(array.shape), "hash": _hash(chunks)}
        if array.dtype.kind in "fc" or "float" in array.dtype.name:
            some = flat[:: max(1, array.size // _VALUES)][:_VALUES]
            found["values"] = [float(each) for each in some.real + some.imag]
        return found

    def _scalars(self, items: Any) -> Leaf:
        """A list of numbers or texts is one leaf, as an array is."""
        self._spend(sum(len(item) for item in items if isinstance(item, (str, bytes))) / _CHARACTERS_AN_OBJECT)
        chunks = (ascii(items[start : start + _CHUNK]).encode() for start in range(0, len(items), _CHUNK))
        found: Leaf = {"hash": _hash(chunks)}
        if float in map(type, items):
            some = items[:: max(1, len(items) // _VALUES)][:_VALUES]
            found["values"] = [float(each) for each in some if isinstance(each, (int, float))]
        return found

    def _key(self, value: Any, parents: tuple[int, ...], owner: Leaf) -> str:
        """A key of a dict or a member of a set, as text that orders it among the others in any process."""
        if type(value) in SCALARS:
            return ascii(value)
        summary = Summary()
        self._walk(value, "", "value", parents, summary.add)
        owner["whole"] = owner["whole"] and summary.leaf["whole"]
        return str(summary.leaf["hash"])

    def _read(self, value: Any, leaf: Leaf, parents: tuple[int, ...]) -> Iterable[tuple[Any, Any]]:
        """Fill in a value's own leaf, and give the items that it holds, by their keys."""
        cls, numpy = type(value), sys.modules.get("numpy")
        is_foreign_array = cls.__module__.partition(".")[0] in _ARRAY_LIBRARIES and hasattr(cls, "__array__")
        if cls in SCALARS:
            leaf.update(self._scalars([value]))
            return ()
        if numpy and (isinstance(value, (numpy.ndarray, numpy.generic)) or is_foreign_array):
            value = getattr(value, "_base_array", value)  # JAX's random keys keep their data there.
            self._spend(getattr(value, "nbytes", 0) / _BYTES_AN_OBJECT)
            array = numpy.asarray(value)
            if array.dtype.hasobject:
                leaf.update(shape=list(array.shape), kind="structure")
                return enumerate(array.flat)
            leaf.update(self._array(array))
            return ()
        if isinstance(value, (list, tuple, set, frozenset, dict)):
            self._spend(len(value) / _SCALARS_AN_OBJECT)
            leaf["shape"] = [len(value)]
            if isinstance(value, (list, tuple)) and value and SCALARS.issuperset(map(type, value)):
                leaf.update(self._scalars(value))
                return ()
            if isinstance(value, (list, tuple)):
                leaf["kind"] = "structure"
                return enumerate(value)
            keys = [self._key(key, parents, leaf) for key in value]
            leaf["hash"] = _hash_of(keys if isinstance(value, collections.OrderedDict) else sorted(keys))
            if not isinstance(value, dict):
                return ()
            leaf["kind"] = "structure"
            return sorted(zip(keys, value.values()), key=lambda item: item[0])
        leaf["kind"] = "structure"
        return ()

    def _state(self, value: Any, leaf: Leaf) -> dict[str, Any]:
        """What an object holds besides its items."""
        cls = type(value)
        if isinstance(value, (type, types.ModuleType)):
            # A class that the reproducer defined, or had made for it, may have been filled in by the package.
            home = sys.modules.get(getattr(value, "__module__", ""))
            is_known = getattr(home, value.__name__, None) is value and home is not sys.modules["__main__"]
            leaf.update(hash=_hash_of(value.__name__), whole=is_known or not isinstance(value, type))
            return {}
        if leaf["hash"] or leaf["shape"]:
            return {} if cls.__module__.partition(".")[0] in _ARRAY_LIBRARIES else _attributes(value)
        return _attributes(value) if _has_only_attributes(cls) else {**_attributes(value), "": _compiled_state(value)}

    def _walk(self, value: Any, path: str, kind: str, parents: tuple[int, ...], add: Callable[[Leaf], None]) -> None:
        self._spend(1)
        jax = sys.modules.get("jax")
        leaf = {**unread(type(value).__name__), "path": path, "kind": kind, "whole": True}
        if id(value) in parents:
            return add({**leaf, "kind": "structure", "hash": _hash_of(parents.index(id(value)))})
        if isinstance(value, getattr(getattr(jax, "core", None), "Tracer", ())):
            return add({**leaf, "type": "Tracer", "kind": "traced"})
        parents = (*parents, id(value))
        try:
            items = self._read(value, leaf, parents)
            state = self._state(value, leaf)
            add({**leaf, "kind": "structure"} if value is None else leaf)
            for key, item in items:
                self._walk(item, _hash_of([path, key]), kind, parents, add)
            # The arrays of a pytree are its value, in whichever attributes a version keeps them.
            if jax and state and kind == "value" and not leaf["shape"]:
                for number, item in enumerate(each for each in jax.tree_util.tree_leaves(value) if each is not value):
                    self._walk(item, _hash_of([path, number]), kind, parents, add)
            for name in sorted(state):
                self._walk(state[name], _hash_of([path, ".", name]), "attribute", parents, add)
        except Exception:  # A value's own code may raise anything, and a deep one exhausts the stack.
            add({**leaf, "kind": "structure", "whole": False})


def describe(value: Any) -> list[Leaf] | None:
    return None if value is None else Describer().describe(value)
