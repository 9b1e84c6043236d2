"""Present measures to asv as `track_` methods."""

from __future__ import annotations

import importlib.util
import inspect
from pathlib import Path
from typing import Any, Callable, ClassVar, NamedTuple, Sequence, Tuple

from ._timing import Reading
from ._version import code_version

ROUNDS = 8
TIMEOUT = 1800.0

# A function and the arguments to call it with.
Program = Tuple[Callable[..., Any], Tuple[Any, ...]]


class Measure(NamedTuple):
    """What becomes the benchmark `track_<name>`."""

    name: str
    take: Callable[[Any, Any], Reading]
    """Called with the suite and a size."""
    unit: str = "seconds"
    isolated: bool = False
    """Valid only in a process that has measured nothing else."""
    costly: bool = False
    """Shares no work with the other measures, so the quick tier takes it at fewer sizes."""
    check: Callable[[], object] | None = None
    """Raises NotImplementedError where the measure does not apply."""


class Suite:
    """A subclass that has `params` gets a benchmark for each of its measures. Others stay hidden from asv."""

    params: ClassVar[Sequence[Any]]
    param_names: ClassVar[Sequence[str]] = ("size",)
    quick: ClassVar[Sequence[Any]] = ()
    """The sizes in the quick tier."""
    quick_costly: ClassVar[Sequence[Any] | None] = None
    """The same for costly measures; by default the last of `quick`."""
    full_only: ClassVar[Sequence[str]] = ()
    """Measures that the quick tier leaves out."""
    optional: ClassVar[Sequence[str]] = ()
    """Modules whose absence is a skip. One that is there and fails to import is a failure."""

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "params"):
            version = code_version(Path(inspect.getfile(cls)))
            for order, measure in enumerate(cls.measures()):
                setattr(cls, "track_" + measure.name, _benchmark(cls, measure, order, version))

    @classmethod
    def measures(cls) -> list[Measure]:
        """The measures, in the order in which a shared process should take them."""
        return []

    def setup(self, size: Any) -> None:
        for module in self.optional:
            if importlib.util.find_spec(module) is None:
                raise NotImplementedError(module + " is not installed")

    def program(self, measure: str, size: Any) -> Program | None:
        """The un-jitted function and the arguments behind a benchmark, if it has one JAX program."""
        return None


def _benchmark(suite: type[Suite], measure: Measure, order: int, version: str) -> Callable[..., object]:
    def track(self: Suite, size: Any) -> dict[str, object]:
        reading = measure.take(self, size)
        return {"samples": [reading.value], "number": reading.number}

    quick = suite.quick
    if measure.name in suite.full_only:
        quick = ()
    elif measure.costly:
        quick = quick[-1:] if suite.quick_costly is None else suite.quick_costly
    track.__name__ = "track_" + measure.name
    track.__qualname__ = suite.__name__ + "." + track.__name__
    vars(track).update(
        unit=measure.unit,
        rounds=ROUNDS,
        timeout=TIMEOUT,
        version=version,
        quick=[repr(size) for size in quick],
        isolated=measure.isolated,
        order=order,
        pretty_source=inspect.getdoc(suite) or suite.__name__,
    )
    check = measure.check
    if check is not None:
        vars(track)["setup"] = lambda size: check()
    return track
