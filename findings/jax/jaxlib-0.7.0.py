# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "jax==0.7.2",
#     "autograd==1.7.0",
#     "jaxlib==0.7.2",
#     "ml-dtypes==0.5.0",
#     "numpy==2.2.0",
#     "opt-einsum==3.4.0",
#     "scipy==1.14.1",
# ]
# [tool.uv]
# compile-bytecode = true
# ///
"""`uv run reproducer.py` runs the code below with the earlier versions, and then with those above."""
import os, pathlib, shutil, subprocess, sys, tempfile, time

FILES = {
    "benchmarks/jax_scan.py": r'''"""A recurrence that makes row i of a table from rows i-1 and i-2, written five ways.

The work is linear in the number of rows, but the gradient of an in-place write can be quadratic.
From jax-ml/jax#10197, "Big performance discrepancy between JAX and TensorFlow with in-place updates";
the guarded write is from jax-ml/jax#15906, "Efficiency of scan in backprop; TensorArray?".
"""

from __future__ import annotations

import functools
from typing import Any

from ._harness import Eager, Jitted
from ._scaling import exponent
from ._suite import Measure, Program, Suite
from ._timing import Reading
from ._workload import Workload, normal

FIRST_ROWS = (2, 10, 10)
LENGTHS = (100, 200, 400, 800, 1600)


class _Recurrence(Jitted):
    param_names = ("n",)
    phases = ("forward", "grad_x")


class RowWrite(_Recurrence):
    """Row write in a scan.

    A `scan` that carries the whole table and writes one row of it.
    """

    params = LENGTHS
    quick = (200, 800)

    def workload(self, size: int) -> Workload:
        return Workload(lambda _, x: _write_rows(x, size, guarded=False), None, normal(FIRST_ROWS))


class GuardedWrite(_Recurrence):
    """Guarded row write in a scan.

    The same, with a `jnp.where` around the write.
    """

    params = LENGTHS
    quick = (200,)
    quick_costly = ()

    def workload(self, size: int) -> Workload:
        return Workload(lambda _, x: _write_rows(x, size, guarded=True), None, normal(FIRST_ROWS))


class TwoRows(_Recurrence):
    """Scan over two rows.

    A `scan` that carries only the last two rows.
    """

    params = LENGTHS
    quick = (200,)
    quick_costly = ()

    def workload(self, size: int) -> Workload:
        import jax

        def step(rows: Any, _: None) -> Any:
            row = _next_row(jax.numpy, *rows)
            return (rows[1], row), row

        def table(_: None, x: Any) -> Any:
            return jax.numpy.concatenate([x, jax.lax.scan(step, (x[0], x[1]), None, size - 2)[1]])

        return Workload(table, None, normal(FIRST_ROWS))


class Unrolled(_Recurrence):
    """Unrolled row write.

    A Python loop, which `jit` unrolls. Its compile time limits it to short tables.
    """

    params = (12, 25, 50, 100)
    quick = (12,)
    quick_costly = ()

    def workload(self, size: int) -> Workload:
        import jax.numpy as jnp

        def table(_: None, x: Any) -> Any:
            rows = [x[0], x[1]]
            while len(rows) < size:
                rows.append(_next_row(jnp, *rows[-2:]))
            return jnp.stack(rows)

        return Workload(table, None, normal(FIRST_ROWS))


class TensorArray(Eager):
    """Row write in TensorFlow.

    For comparison: TensorFlow's `while_loop` over a `TensorArray`, in a `tf.function`.
    """

    params = LENGTHS
    param_names = ("n",)
    quick = (200,)
    quick_costly = ()
    optional = ("tensorflow",)
    phases = ("forward", "grad_x")
    main_phase = "grad_x"

    def workload(self, size: int) -> Workload:
        import tensorflow as tf

        def step(i: Any, rows: Any) -> Any:
            return i + 1, rows.write(i, _next_row(tf, rows.read(i - 2), rows.read(i - 1)))

        def table(_: None, x: Any) -> Any:
            rows = tf.TensorArray(x.dtype, size, clear_after_read=False, element_shape=x.shape[1:])
            rows = rows.write(0, x[0]).write(1, x[1])
            return tf.while_loop(lambda i, _: i < size, step, (2, rows))[1].stack()

        return Workload(table, None, tf.constant(normal(FIRST_ROWS).tolist()))

    def call(self, phase: str, size: int) -> Program:
        import tensorflow as tf

        workload = self.built(size)

        def graph(x: Any) -> Any:
            table = workload.function(None, x)
            return table if phase == "forward" else tf.gradients(tf.reduce_mean(table), x)[0]

        function = tf.function(graph, autograph=False)
        return lambda x: function(x).numpy(), (workload.x,)


# Each variant, and the lengths that its exponent is fitted to.
_FITS: dict[str, tuple[type[Jitted], tuple[int, ...]]] = {
    "row_write": (RowWrite, (200, 400, 800)),
    "guarded_write": (GuardedWrite, (100, 200, 400)),
    "two_rows": (TwoRows, (400, 800, 1600)),
    "unrolled": (Unrolled, (25, 50, 100)),
}


class Scaling(Suite):
    """Row write.

    The exponent of run time in the number of rows: 1 is linear, 2 quadratic.
    """

    params = tuple(_FITS)
    param_names = ("variant",)
    quick = ("row_write", "two_rows")
    full_only = ("forward_exponent",)

    @classmethod
    def measures(cls) -> list[Measure]:
        return [
            Measure(phase + "_exponent", functools.partial(cls._fit, phase=phase), "exponent")
            for phase in _Recurrence.phases
        ]

    def _fit(self, size: str, phase: str) -> Reading:
        variant, lengths = _FITS[size]
        return Reading(exponent({n: variant().stages(phase, n).run.value for n in lengths}))


def _next_row(numpy: Any, before_last: Any, last: Any) -> Any:
    # Values and gradients shrink slowly, so they never reach the denormal range.
    return 0.5 * (before_last + numpy.sin(last))


def _write_rows(x: Any, n: int, guarded: bool) -> Any:
    import jax
    import jax.numpy as jnp

    def step(table: Any, i: Any) -> Any:
        written = table.at[i].set(_next_row(jnp, table[i - 2], table[i - 1]))
        return (jnp.where(i < n, written, table) if guarded else written), None

    table = jnp.zeros((n, *x.shape[1:]), x.dtype).at[:2].set(x)
    return jax.lax.scan(step, table, jnp.arange(2, n))[0]
''',
    "benchmarks/__init__.py": r'''
''',
    "benchmarks/_harness.py": r'''"""Derive the measures of a workload, jitted or eager."""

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
''',
    "benchmarks/_memory.py": r'''"""High-water marks of memory, in bytes."""

from __future__ import annotations

import resource
import sys
from pathlib import Path


def process_peak(status: Path = Path("/proc/self/status")) -> int:
    """This process's peak resident size.

    Linux carries `ru_maxrss` across exec, so there it may be the parent's; `VmHWM` starts anew.
    """
    if status.exists():
        for line in status.read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def device_peak() -> int:
    """The most that JAX has held on its default device; a skip where the device keeps no count."""
    import jax

    device = jax.local_devices()[0]
    stats = None if device.platform == "cpu" else device.memory_stats()
    if not stats or "peak_bytes_in_use" not in stats:
        raise NotImplementedError("this device does not report its memory")
    return int(stats["peak_bytes_in_use"])
''',
    "benchmarks/_runtime.py": r'''"""Put JAX in a known state, on any of its versions."""

from __future__ import annotations

import functools
from typing import TypeVar

T = TypeVar("T")


@functools.lru_cache(maxsize=None)
def start() -> None:
    """Pay what JAX charges once a process, so that no measure does."""
    import jax
    import numpy as np

    if hasattr(jax.config, "jax_enable_compilation_cache"):
        jax.config.update("jax_enable_compilation_cache", False)
    wait(jax.jit(jax.grad(lambda x: x * x))(np.float32(1)))


def clear_caches() -> None:
    """Forget what has been traced and compiled. Executables that the caller holds stay valid."""
    import jax

    if hasattr(jax, "clear_caches"):
        jax.clear_caches()


def wait(result: T) -> T:
    """Block until every array in a result is computed.

    `jax.block_until_ready` rebuilds the tree in some versions, which for a custom node takes time.
    """
    import jax

    for leaf in jax.tree_util.tree_leaves(result):
        if hasattr(leaf, "block_until_ready"):
            leaf.block_until_ready()
    return result
''',
    "benchmarks/_suite.py": r'''"""Present measures to asv as `track_` methods."""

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
''',
    "benchmarks/_timing.py": r'''"""Time one call, or many."""

from __future__ import annotations

import gc
import statistics
import time
from typing import Callable, NamedTuple, TypeVar

T = TypeVar("T")
Clock = Callable[[], float]

WINDOW = 0.15
MIN_CALLS = 3
SLOW_CALL = 1.0


class Reading(NamedTuple):
    """A value, and the number of calls behind it."""

    value: float
    number: int = 1


def once(call: Callable[[], T], clock: Clock = time.perf_counter) -> tuple[T, Reading]:
    """Time work that cannot be repeated, without charging it for earlier garbage."""
    gc.collect()
    start = clock()
    result = call()
    return result, Reading(clock() - start)


def repeatedly(call: Callable[[], object], clock: Clock = time.perf_counter) -> Reading:
    """The median time of a first call and of those that fill `WINDOW` seconds after it.

    The median of `MIN_CALLS` or more discards a cold first call. A slow call is made only once.
    """

    def duration() -> float:
        start = clock()
        call()
        return clock() - start

    durations = [duration()]
    if durations[0] <= SLOW_CALL:
        deadline = clock() + WINDOW
        while len(durations) < MIN_CALLS or clock() < deadline:
            durations.append(duration())
    return Reading(statistics.median(durations), len(durations))
''',
    "benchmarks/_version.py": r'''"""A benchmark's version: a hash of the code that decides what it measures."""

from __future__ import annotations

import ast
import functools
import hashlib
from pathlib import Path

# Fields that have no effect on what runs.
_COSMETIC = {"annotation", "ctx", "kind", "returns", "type_comment", "type_ignores"}


def code_version(path: Path) -> str:
    """Hash a module and the sibling modules that it imports, directly or not.

    Comments, docstrings, annotations, formatting and the Python version do not count.
    """
    outlines: dict[str, str] = {}
    pending = [path.stem]
    while pending:
        name = pending.pop()
        if name not in outlines:
            outlines[name], siblings = _read(path.with_name(name + ".py"))
            pending.extend(siblings)
    return hashlib.sha256(repr(sorted(outlines.items())).encode()).hexdigest()


@functools.lru_cache(maxsize=None)
def _read(path: Path) -> tuple[str, list[str]]:
    tree = ast.parse(path.read_bytes())
    siblings = [n.module for n in tree.body if isinstance(n, ast.ImportFrom) and n.level == 1 and n.module]
    return _outline(tree), siblings


def _outline(node: object) -> str:
    """Like `ast.dump`, whose text changes with the Python version."""
    if isinstance(node, list):
        return "[" + ",".join(_outline(item) for item in node if not _is_docstring(item)) + "]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    kind = type(node).__name__
    fields = {k: v for k, v in ast.iter_fields(node) if k not in _COSMETIC and v is not None and v != []}
    # Python 3.8 wraps subscripts in two nodes that later versions lack.
    if kind == "Index":
        return _outline(fields["value"])
    if kind == "ExtSlice":
        kind, fields = "Tuple", {"elts": fields["dims"]}
    return kind + "(" + ",".join(name + "=" + _outline(fields[name]) for name in sorted(fields)) + ")"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
''',
    "benchmarks/_workload.py": r'''"""What a workload is, and the programs that follow from it."""

from __future__ import annotations

import math
from typing import Any, Callable, NamedTuple, Sequence

from ._suite import Program

PHASES = ("forward", "grad_x", "grad_params")


class Workload(NamedTuple):
    """`function(params, x)`. The loss that is differentiated is the mean of its result."""

    function: Callable[[Any, Any], Any]
    params: Any
    x: Any
    init: Callable[[], Any] | None = None
    """Makes the parameters as a user would."""
    with_value: bool = False
    """Differentiate with `value_and_grad`, which keeps the whole forward pass alive."""

    def program(self, phase: str) -> Program:
        import jax

        def forward(params: Any, x: Any) -> Any:
            return self.function(params, x)

        def loss(params: Any, x: Any) -> Any:
            return self.function(params, x).mean()

        grad = jax.value_and_grad if self.with_value else jax.grad
        functions = {"forward": forward, "grad_x": grad(loss, 1), "grad_params": grad(loss, 0)}
        return functions[phase], (self.params, self.x)


def model(init: Callable[[Any, Any], Any], apply: Callable[[Any, Any], Any], x: Any) -> Workload:
    """The workload of a Haiku or Flax model.

    Its parameters are seeded noise in the shapes that `init` gives, since running `init` takes seconds.
    """
    import jax

    def initialise(x: Any) -> Any:
        return init(jax.random.PRNGKey(0), x)

    shapes, tree = jax.tree_util.tree_flatten(jax.eval_shape(initialise, x))
    weights = [
        normal(leaf.shape, seed, scale=math.prod(leaf.shape[:-1]) ** -0.5) for seed, leaf in enumerate(shapes, start=1)
    ]
    return Workload(apply, jax.tree_util.tree_unflatten(tree, weights), x, lambda: initialise(x))


def stateless(function: Callable[[Any], Any], x: Any) -> Workload:
    """The workload of a function with no parameters.

    It is traced once, as a model's `init` is: the tables that a library fills on first use
    would otherwise be charged to whichever phase came first.
    """
    import jax

    jax.eval_shape(function, x)
    return Workload(lambda _, x: function(x), None, x)


def normal(shape: Sequence[int], seed: int = 0, scale: float = 1.0) -> Any:
    """Seeded float32 noise on the default device, made with no compilation."""
    import jax
    import numpy as np

    return jax.device_put(np.asarray(scale * np.random.RandomState(seed).standard_normal(shape), "float32"))
''',
    "benchmarks/_scaling.py": r'''"""How a run time grows with a size."""

from __future__ import annotations

import math
from typing import Mapping


def exponent(times: Mapping[int, float]) -> float:
    """The least-squares `k` in `time = c * size**k`."""
    xs = [math.log(size) for size in times]
    ys = [math.log(time) for time in times.values()]
    centre = sum(xs) / len(xs)
    return sum((x - centre) * y for x, y in zip(xs, ys)) / sum((x - centre) ** 2 for x in xs)
''',
    "timed.py": r'''import itertools
import benchmarks.jax_scan as module

owner = module.TwoRows()
run = owner.track_forward_lower
axes = list(getattr(run, "params", getattr(owner, "params", [])))
axes = [axes] if axes and not isinstance(axes[0], (list, tuple)) else axes
arguments = list(itertools.product(*axes))[1]
cached = owner.setup_cache() if hasattr(owner, "setup_cache") else None
arguments = arguments if cached is None else (cached, *arguments)
for each in dict.fromkeys([module, owner, run]):
    getattr(each, "setup", lambda *arguments: None)(*arguments)
print('jax_scan.TwoRows.track_forward_lower(200)', run(*arguments))
''',
}
COMMAND = ["python", "timed.py"]
EARLIER = ["jax==0.6.2", "autograd==1.7.0", "jaxlib==0.6.2", "ml-dtypes==0.5.0", "numpy==2.2.0", "opt-einsum==3.4.0", "scipy==1.14.1"]

is_earlier = sys.argv[1:] == ["earlier"]
if not is_earlier:
    python = sys.executable
    uv = [os.environ.get("UV", "uv"), "run", "--no-project", "--isolated", "--compile-bytecode", "--python", python]
    subprocess.run([*uv, *(f"--with={each}" for each in EARLIER), "python", __file__, "earlier"], check=True)
os.environ["OPENBLAS_CORETYPE"] = "Haswell"
os.environ["OPENBLAS_L2_SIZE"] = "512"
with tempfile.TemporaryDirectory() as folder:
    for name, text in FILES.items():
        pathlib.Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(folder, name).write_text(text, encoding="utf-8")
    print("==", "jax 0.6.2" if is_earlier else "jax 0.7.2", flush=True)
    started = time.perf_counter()
    status = subprocess.run(COMMAND, cwd=folder).returncode
    print(f"The whole process took {time.perf_counter() - started:.3f} s" + (f", and exited {status}" if status else ""))
