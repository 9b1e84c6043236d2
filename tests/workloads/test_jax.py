"""The JAX workloads compute what they claim to, and the harness measures them as it should."""

import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from benchmarks import _harness, jax_biharmonic, jax_scan
from benchmarks._memory import process_peak
from benchmarks._runtime import wait
from benchmarks._scaling import exponent
from benchmarks._timing import Reading, once, repeatedly
from benchmarks._version import code_version
from benchmarks._workload import Workload, normal
from benchmarks.jax_dispatch import Dispatch
from benchmarks.jax_import import Import
from benchmarks.jax_recurrent import Recurrent

ROOT = Path(_harness.__file__).parents[1]

BIHARMONICS = {
    "polynomial": lambda x, y: np.full_like(x, 64),
    "waves": lambda x, y: 4 * np.sin(x) * np.sin(y),
    "exponential": lambda x, y: np.exp(x * y) * ((x**2 + y**2) ** 2 + 8 * x * y + 4),
    "logarithm": lambda x, y: -24 / (x + y) ** 4,
}


def evaluate(suite, phase, size):
    for module in suite.optional:
        pytest.importorskip(module)
    function, args = suite().call(phase, size)
    return np.asarray(function(*args)), args[-1]


@pytest.mark.parametrize(
    ("suite", "name"),
    [(suite, name) for suite in (jax_biharmonic.JittedOnce, jax_biharmonic.Autograd) for name in BIHARMONICS]
    + [(jax_biharmonic.Unjitted, "waves"), (jax_biharmonic.JittedAnew, "waves")],
)
def test_biharmonic_matches_its_closed_form(suite, name):
    result, points = evaluate(suite, "forward", name)
    assert (result.shape, result.dtype) == ((10_000,), np.float64)
    np.testing.assert_allclose(result, BIHARMONICS[name](*map(np.asarray, points)), rtol=1e-10)


@pytest.mark.parametrize(
    "suite",
    [jax_scan.RowWrite, jax_scan.GuardedWrite, jax_scan.TwoRows, jax_scan.Unrolled, jax_scan.TensorArray],
)
def test_scan_variants_agree_with_a_plain_loop(suite):
    def table(x):
        rows = list(np.asarray(x, float))
        for _ in range(10):
            rows.append(0.5 * (rows[-2] + np.sin(rows[-1])))
        return np.stack(rows)

    result, x = evaluate(suite, "forward", 12)
    np.testing.assert_allclose(result, table(x), atol=1e-5)
    direction = np.asarray(normal(x.shape, seed=1), float)
    slope = (table(np.asarray(x) + 1e-5 * direction) - table(np.asarray(x) - 1e-5 * direction)).mean() / 2e-5
    assert np.vdot(evaluate(suite, "grad_x", 12)[0], direction) == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("add", lambda x: 2 * x),
        ("index", lambda x: x[1:3]),
        ("grad", lambda x: 2 * x),
        ("jit", lambda x: 2 * x),
        ("jit_tree", lambda tree: np.sum(list(tree.values()), axis=0)),
    ],
)
def test_dispatch_calls(call, expected):
    result, x = evaluate(Dispatch, "forward", call)
    np.testing.assert_allclose(result, expected(jax.device_get(x)), atol=1e-4)


def test_a_failed_import_shows_its_error():
    assert Import().track_import("json")["samples"][0] > 0
    with pytest.raises(ImportError, match="no_such_module"):
        Import().track_import("no_such_module")


@pytest.mark.parametrize("power", [1, 2])
def test_exponent_of_a_power_law(power):
    assert exponent({n: 3e-6 * n**power for n in (100, 200, 800)}) == pytest.approx(power)


class FakeWork:
    """Calls that take the given times, the last one for ever, on a clock of their own."""

    def __init__(self, *durations):
        self.durations = list(durations)
        self.now = 0.0

    def __call__(self):
        self.now += self.durations.pop(0) if len(self.durations) > 1 else self.durations[0]
        return "result"

    def clock(self):
        return self.now


@pytest.mark.parametrize(
    ("durations", "expected"),
    [
        ((1 / 64,), Reading(1 / 64, 11)),
        ((0.5, 1 / 64), Reading(1 / 64, 11)),
        ((0.75, 0.25, 0.5), Reading(0.5, 3)),
        ((2.0, 0.25), Reading(2.0, 1)),
    ],
    ids=["fast", "cold start", "longer than the window", "slow"],
)
def test_repeated_calls(durations, expected):
    work = FakeWork(*durations)
    assert repeatedly(work, work.clock) == expected


def test_a_single_call():
    work = FakeWork(0.25, 8.0)
    assert once(work, work.clock) == ("result", Reading(0.25, 1))


def test_every_array_of_a_result_is_awaited():
    class Pending:
        ready = False

        def block_until_ready(self):
            self.ready = True

    first, second = Pending(), Pending()
    wait({"a": first, "b": (1.0, [second])})
    assert first.ready and second.ready


@pytest.fixture
def square():
    """A suite that logs when it is built and traced."""

    class Square(_harness.Jitted):
        params = (2, 3)
        quick = (2,)
        log = []  # noqa: RUF012

        def workload(self, size):
            def function(params, x):
                self.log.append("trace")
                return params * x * x

            self.log.append("build")
            return Workload(function, normal((size,), 1), normal((size,)))

    _harness._memo.cache_clear()
    return Square


def test_measures_of_a_phase_share_their_work(square):
    square().track_grad_x_lower(2)
    assert "compiled" not in vars(square().stages("grad_x", 2))
    square().track_grad_x_compile(2)
    result = square().track_grad_x_run(2)
    assert square.log == ["build", "trace"]
    assert len(result["samples"]) == 1 and result["number"] >= 1


def test_only_the_current_workload_is_kept(square):
    for size in (2, 2, 3, 2):
        square().track_forward_lower(size)
    assert square.log.count("build") == 3


def test_each_phase_is_lowered_with_cold_caches(square):
    traces = []
    cached = jax.jit(lambda x: traces.append(x) or x)
    square().track_forward_lower(2)
    cached(1.0)
    square().track_grad_x_lower(2)
    cached(1.0)
    assert len(traces) == 2


def test_programs_are_the_phases(square):
    for measure, expected in [
        ("grad_x_run", lambda w, x: w * x),
        ("grad_params_lower", lambda w, x: x * x / 2),
    ]:
        function, args = square().program("track_" + measure, 2)
        np.testing.assert_allclose(function(*args), expected(*args), rtol=1e-6)
    assert square().program("track_init", 2) is None


def test_attributes_for_the_runner(square):
    lower, compile_, run = square.track_grad_x_lower, square.track_grad_x_compile, square.track_grad_x_run
    assert lower.order < compile_.order < run.order
    assert (run.unit, run.quick, run.isolated, run.rounds) == ("seconds", ["2"], False, 8)
    assert (square.track_peak_memory.unit, square.track_peak_memory.isolated) == ("bytes", True)
    assert not [name for name in dir(_harness.Jitted) if name.startswith("track_")]


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="an accelerator reports its memory")
def test_device_memory_is_a_skip_on_a_cpu(square):
    with pytest.raises(NotImplementedError):
        square.track_device_memory.setup(2)


def test_only_an_absent_module_is_a_skip(square, tmp_path, monkeypatch):
    square.optional = ("extra_library",)
    with pytest.raises(NotImplementedError, match="extra_library"):
        square().setup(2)
    (tmp_path / "extra_library.py").write_text("raise ImportError('needs another jax')")
    monkeypatch.syspath_prepend(tmp_path)
    square().setup(2)


def test_peak_memory_prefers_the_kernels_high_water_mark(tmp_path):
    status = tmp_path / "status"
    status.write_text("VmPeak:\t  900 kB\nVmHWM:\t  300 kB\nVmRSS:\t  200 kB\n")
    assert process_peak(status) == 300 * 1024
    assert process_peak(tmp_path / "absent") > 2**20


def test_version_follows_code_and_not_its_looks(tmp_path_factory):
    def version(workload, harness="N = 1"):
        folder = tmp_path_factory.mktemp("suite")
        (folder / "workload.py").write_text("from ._harness import N\n" + workload)
        (folder / "_harness.py").write_text(harness)
        return code_version(folder / "workload.py")

    plain = "def f(x): return x['a'][1:, N]"
    assert version(plain) == version('def f(x: dict):\n    """Doc."""\n    return x["a"][1:, N]  # why\n')
    assert version(plain) != version(plain.replace("1:", ":1"))
    assert version(plain) != version(plain, harness="N = 0")


def test_discovery_needs_only_the_standard_library():
    modules = ", ".join("benchmarks." + path.stem for path in (ROOT / "benchmarks").glob("[a-z]*.py"))
    child = subprocess.run([sys.executable, "-S", "-c", "import " + modules], cwd=ROOT, capture_output=True)
    assert child.returncode == 0, child.stderr


@pytest.mark.parametrize("phase", ["grad_x", "grad_params"])
def test_the_recurrent_networks_gradients(check_gradient, phase):
    check_gradient(Recurrent(), 16, phase, step=0.05)
