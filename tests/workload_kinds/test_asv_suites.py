"""`--suite` against what asv itself does with a benchmark."""

from pathlib import Path

import pytest

from bisect_perf.model.samples import Failed, Measured, Skipped, has_value, timed_out
from bisect_perf.probe.suite import as_listed
from one_process import OneProcess


@pytest.fixture
def suite(index):
    def suite(text):
        Path("suite").mkdir()
        Path("suite/__init__.py").write_text(f"import functools, os, sys, time, demo\n{text}")
        return OneProcess(index, suite=Path("suite"))

    return suite


HANGING = """
calls = []
def hang_at(turn):
    calls.append(1)
    if len(calls) == turn:
        time.sleep(60)

def time_batch():
    hang_at(1500)
time_batch.number, time_batch.warmup_time = 1000, 0

def time_call():
    hang_at(3)
time_call.number, time_call.setup = 1000, lambda: None

def time_later_setup():
    pass
time_later_setup.setup = lambda: hang_at(3)

def time_teardown():
    pass
time_teardown.teardown = lambda: hang_at(1)

def time_cache(cache):
    pass
time_cache.setup_cache = lambda: hang_at(1)

def timeraw_call():
    return "time.sleep(60)", "import time"

def timeraw_setup():
    return "pass", "import time; time.sleep(60)"
"""


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        *[("time_batch", 1000), ("time_call", 1), ("timeraw_call", 1)],
        *[(name, None) for name in ("time_later_setup", "time_teardown", "time_cache", "timeraw_setup")],
    ],
)
def test_a_timeout_bounds_only_the_running_call(suite, name, calls):
    (sample,) = suite(f"timeout = 1.5\n{HANGING}")(name)
    if calls:
        assert timed_out(sample)
        assert sample.value * calls == pytest.approx(sample.seconds)
        assert sample.seconds < 30
    else:
        assert not has_value(sample)
        assert "timed out" in sample.reason


def test_the_tools_own_timeout_is_no_bound_in_a_setup_either(suite):
    (sample,) = suite(HANGING)("time_later_setup", timeout=1)
    assert timed_out(sample) and not has_value(sample)


RETURNING = """
from asv_runner.benchmarks.mark import SkipNotImplemented
def track_it(what):
    if isinstance(what, type):
        raise what
    return what
track_it.params = [float("nan"), SkipNotImplemented, 0, None, NotImplementedError, -1, 2]
"""


def test_skips_and_failures_are_asvs_and_only_positive_values_count(suite):
    measure = suite(RETURNING)
    samples = measure(*measure.workload.only_listed(measure()))
    assert ([*map(type, samples)], samples[-1].value) == ([*[Skipped] * 3, *[Failed] * 3, Measured], 2)


PARAMETERS = """
class Spelled(functools.partial):
    def __repr__(self):
        return f"spelled in {demo.COST}"
def track_it(call):
    return call() * demo.COST
track_it.params = [functools.partial(lambda: 3), functools.partial(lambda: 5), Spelled(lambda: 7)]
"""


def test_parameters_keep_their_names_whatever_their_reprs(suite):
    measure = suite(PARAMETERS)
    names, later = (measure.workload.only_listed(measure(version=version)) for version in ("1.0", "2.0"))
    assert names == later
    found = [(sample.value, sample.by_position) for sample in measure(*names, version="2.0")]
    assert found == [(6, False), (10, False), (14, True)]


def test_a_parameter_that_moved_is_not_taken_for_another():
    assert as_listed(["b", "c"], ["a", "b"]) == ["b", "c"]
    assert as_listed(["c"], ["a", "b"]) == ["c"]


def test_mem_needs_nothing_from_the_index_and_others_get_no_pympler(suite):
    measure = suite(
        "def mem_list():\n    return [0] * 1000\ndef track_alone():\n    return 1 + ('pympler' in sys.modules)"
    )
    size, alone = measure(*measure.workload.only_listed(measure()))
    assert (size.unit, size.value, alone.value) == ("bytes", pytest.approx(8000, rel=0.1), 1)


SURROUNDINGS = """
import tempfile
def setup_cache():
    open("cached", "w").write("x")
    return tempfile.mkdtemp(), os.getpid()

def track_maker(cache):
    assert (os.environ["ASV"], os.environ["ASV_PROJECT"], os.environ["ASV_COMMIT"]) == ("true", "demo", "1.0")
    assert os.path.samefile(os.environ["ASV_ENV_DIR"], sys.prefix)
    assert open(os.path.dirname(__file__) + "/../data/size").read() == "7"
    assert not {*"demo.py src".split()} & {*os.listdir(os.environ["ASV_CONF_DIR"])}
    assert os.path.isdir(cache[0])
    os.mkdir("new")
    os.remove("cached")
    return cache[1]
"""


def test_each_process_has_a_fresh_folder_the_cache_and_the_data_beside_the_suite(suite):
    for name, text in {"data/size": "7", "demo.py": "", "src/demo/__init__.py": ""}.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text(text)
    measure = suite(SURROUNDINGS)
    first, second = measure("track_maker") + measure("track_maker")
    assert (first.reason, second.reason, first.value) == ("", "", second.value)
    assert measure.workload.files.used == ("suite", "data")


@pytest.mark.parametrize(("bench", "status"), [("track_cost", 0), (r"Heavy.time_it\(1\)|track_cost", 3)])
@pytest.mark.slow
def test_a_projects_suite_gets_its_matrix_and_an_unimportable_module_counts_only_if_asked_for(
    run, index, bench, status
):
    for name, version in (("demo", "1.0"), ("demo", "2.0"), ("extra", "1.0")):
        index.publish(name, version, "COST = 1")
    index.publish("extra", "1.1", "raise ImportError('too new')")
    Path("asv_bench/marks").mkdir(parents=True)
    files = {
        "asv.conf.json": '{\n// A comment.\n"benchmark_dir": "marks", "matrix": {"pip+extra": ["1.0"], "hdf5": [""]}}',
        "marks/__init__.py": "",
        "marks/light.py": "import demo, extra\ndef track_cost(): return demo.COST",
        "marks/heavy.py": "raise OSError('no network')\nclass Heavy:\n    def time_it(self): pass",
    }
    for name, text in files.items():
        Path("asv_bench", name).write_text(text)
    outcome = run("compare", "demo", "1.0", "2.0", "--suite", "asv_bench", "--bench", bench)
    assert (outcome.status, "no network" in " ".join(outcome.report["warnings"])) == (status, True)
