"""Explanations of planted causes. What they assert is counted or slept, so the machine's speed does not matter."""

import io
import json
import re
import subprocess
from collections import deque
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import numpy as np
import pytest

from bisect_perf.commands.operands import open_package, read_revision
from bisect_perf.errors import MeasureError
from bisect_perf.explain.culprits import StepExplainer
from bisect_perf.explain.explainer import Explainer
from bisect_perf.explain.reproducer import jax_pins, script
from bisect_perf.explain.xla_defaults import defaults
from bisect_perf.measure.inspection.observer import Observer, Side
from bisect_perf.measure.inspection.outputs import compare_outputs
from bisect_perf.measure.inspection.sources import Suspects
from bisect_perf.measure.probing import Limits
from bisect_perf.model import Change
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.probe.inspection.outputs import describe
from bisect_perf.report.progress import Progress
from bisect_perf.search.findings import Step
from bisect_perf.system.budget import Budget
from bisect_perf.workloads.printed import read_times
from projects import Project

PLENTY = Budget()
LINEAR = """
    import time

    COST = {cost}


    def size(items):
        time.sleep(0.002)
        return len(items)


    def shares(items):
        {body}
"""
ONCE = dedent(LINEAR).format(cost=1, body="whole = size(items)\n    return [item / whole for item in items]")
EACH_TIME = dedent(LINEAR).format(cost=9, body="return [item / size(items) for item in items]")
USE = "import demo.work\ndemo.work.shares(range(150))\nprint(f'took {demo.work.COST} s')\n"


@contextmanager
def between(package, old, new, benchmark, ratio=9.0, unit="seconds", **given):
    """An explainer, and a step that is taken as confirmed."""
    tools = open_toolchain(options := Options(**given))
    subject = open_package(tools, str(package), None, new)
    with open_measuring(options, tools, subject.name, progress := Progress()) as measuring:
        revisions = [read_revision(tools.wheels, subject, each) for each in (old, new)]
        proposer = tools.proposer(subject, measuring.constraints)
        lock = proposer.propose(revisions, subject.day(revisions[1]) if subject.index else None)
        points = tuple(proposer.point(lock, revision) for revision in revisions)
        parts = (measuring.runner, measuring.sampler, measuring.settings, tools.cache, False, progress.stage)
        yield StepExplainer(*parts), Step(points, (), (Change(benchmark, ratio, (ratio, ratio), unit=unit),))


def explained(*arguments, **given):
    with between(*arguments, **given) as (explainer, step):
        return explainer.explain(step, PLENTY)


def planted(project, before, after):
    return [project.commit(files={"demo/work.py": dedent(text)}) for text in (before, after)]


def figures(rows):
    return {row["name"]: (row["before"], row["after"]) for row in rows}


@pytest.fixture
def quadratic(project):
    Path("use.py").write_text(USE)
    return planted(project, ONCE, EACH_TIME)


def test_a_timeit_is_explained_apart_from_the_rest_of_its_notebook(project, quadratic):
    Path("use.ipy").write_text("from demo import work\nwork.shares(range(300))\n%timeit work.shares(range(20))\n")
    found = explained(project.folder, *quadratic, "use.ipy: %work.shares(range(20))", script=Path("use.ipy"))
    assert figures(found["python"][0]["figures"])["calls"] == (1, 20)


@pytest.mark.slow
def test_a_search_explains_a_quadratic_helper_once(run, project, quadratic, monkeypatch):
    command = (project.folder, quadratic[0], "HEAD", "--script", "use.py", "--out", "out", "--no-reduce")
    outcome = run(*command)
    found = outcome.report["culprits"][0]["explanation"]
    site = found["python"][0]
    assert (found["phase"], site["file"], site["function"], site["changed"]) == ("python", "demo/work.py", "size", None)
    assert figures(site["figures"])["calls"] == (1, 150)
    caller = site["callers"][0]
    assert (caller["function"], caller["changed"]) == ("shares", "line")
    assert "+    return [item / size(items) for item in items]" in found["hunks"][0]["text"]
    assert "-    whole = size(items)" in found["hunks"][0]["text"]
    assert ["in size" in line for line in found["summary"]] == [True, False]
    assert all(line in outcome.out for line in found["summary"])
    assert "shares (demo/work.py:13)" in Path("out/report.md").read_text()
    assert "What the change did there" in Path("out/report.html").read_text()
    stack, fast, slow = max(
        (line.rsplit(" ", 2) for line in Path("out/culprit-1.folded").read_text().splitlines()),
        key=lambda row: int(row[2]),
    )
    assert stack == "all;use.py;shares (demo/work.py);size (demo/work.py)"
    assert int(slow) > int(fast)
    assert str(Path.cwd().parent) not in json.dumps(found)

    monkeypatch.setattr("bisect_perf.explain.culprits.Explainer", None)
    assert run(*command).report["culprits"][0]["explanation"] == found
    assert run(*command, "--no-explain").report["culprits"][0]["explanation"] == {}


def test_a_fault_in_explaining_leaves_the_answer(run, project, monkeypatch):
    monkeypatch.setattr(Explainer, "explain", lambda self: 1 / 0)
    culprit = project.commit(factor=9)
    outcome = run(project.folder, project.first, "HEAD", "--script", "cost.py")
    assert (outcome.status, outcome.commits) == (0, [culprit])
    assert "No explanation: ZeroDivisionError" in outcome.out


def test_releases_alone_point_into_the_wheels(index):
    Path("use.py").write_text(USE)
    for version, text in (("1.0", ONCE), ("1.1", EACH_TIME)):
        index.publish("demo", version, {"demo/__init__.py": "", "demo/work.py": text})
    found = explained("demo", "1.0", "1.1", "use.py: wall", script=Path("use.py"))
    assert found["sides"] == ["1.0", "1.1"]
    assert "shares (demo/work.py:13), a line that changed" in found["summary"][1]


def test_a_fix_is_explained_by_the_lines_that_it_removed(project):
    Path("use.py").write_text(USE)
    found = explained(project.folder, *planted(project, EACH_TIME, ONCE), "use.py: wall", 1 / 9, script=Path("use.py"))
    site = found["python"][0]
    assert (found["slower"], figures(site["figures"])["calls"]) == ("before", (150, 1))
    assert site["callers"][0]["changed"] == "line"
    assert "-    return [item / size(items) for item in items]" in found["hunks"][0]["text"]


def test_an_import_is_a_phase(project):
    commits = planted(project, "import time\n", "import time\ntime.sleep(0.4)\n")
    found = explained(project.folder, *commits, "stmt: first", stmt="import demo")
    assert (found["phase"], found["python"][0]["line"], found["python"][0]["changed"]) == ("import", 2, "line")


def test_memory_is_traced_to_its_allocation(project):
    text = "import time\ndef fill():\n    return b'x' * {}, time.sleep(0.02)\n"
    commits = planted(project, text.format("2**10"), text.format("2**27"))
    found = explained(
        project.folder, *commits, "stmt: memory", unit="bytes", stmt="work.fill()", setup="from demo import work"
    )
    site = found["memory"][0]
    assert (site["function"], site["changed"]) == ("fill", "line")
    assert site["figures"][0]["after"] > 2**26


@pytest.mark.parametrize(
    ("after", "same", "said"),
    [("[0.5, 2.0]", True, "agree"), ("[0.5, 2.5]", False, "values differ"), ("[0.5]", False, "list[2]")],
)
def test_results_are_compared(project, after, same, said):
    commits = planted(project, "def f():\n    return [0.5, 2.0]\n", f"def f():\n    return {after}  # New.\n")
    found = explained(project.folder, *commits, "stmt: first", stmt="work.f()", setup="from demo import work")
    assert found["outputs"]["same"] is same
    assert said in found["outputs"]["text"]
    assert any("may not be the same work" in line for line in found["summary"]) is not same


def test_random_results_are_no_warning(project):
    commits = planted(project, "", "# New.\n")
    stmt = "[random.random() for _ in range(9)]"
    found = explained(project.folder, *commits, "stmt: first", stmt=stmt, setup="import random")
    assert found["outputs"] == {
        "same": True,
        "text": "The outputs agree in shape and type. Their values vary from run to run.",
    }


def test_rounding_and_nan_are_the_same_work_and_text_stays_private():
    def same(old, new):
        return compare_outputs(describe(old), describe(new), repeatable=True)["same"]

    assert same({"a": [1.0, float("nan")], "b": 1e-12}, {"b": -1e-12, "a": [1.00001, float("nan")]})
    assert not same([1.0, 2.0], [1.0, float("nan")])
    assert not same(100_000, 100_001)
    assert not same("one", "other")
    assert "hunter2" not in json.dumps(describe("hunter2"))


@pytest.mark.parametrize(
    "make",
    [
        lambda x: SimpleNamespace(rows=[{"a": x}]),
        lambda x: {x, 7},
        lambda x: {(x, 1): 0},
        lambda x: deque([x]),
        lambda x: io.BytesIO(bytes([x])),
        lambda x: [*[[0, "a", []]] * 300, x],
        lambda x: [0.5] * 1001 + [x],
        lambda x: np.append(np.ones(99_999), x)[::-1][::3][::-1],
        lambda x: np.ma.array([1, 2], mask=[x == 1, False]),
        lambda x: lambda: x,
    ],
)
def test_outputs_agree_in_value_only_if_all_of_them_does(make):
    def said(old, new):
        return compare_outputs(describe(make(old)), describe(make(new)), repeatable=True)["text"]

    assert said(1, 1) == "The outputs agree in shape, type and value." != said(1, 2)


def test_what_cannot_be_read_is_not_said_to_agree():
    (cycle := []).append(cycle)
    assert all(leaf["whole"] for leaf in describe(cycle))
    for value in ([1, (each for each in ())], np.broadcast_to(0.0, 10**12)):
        assert "could not be read in full" in compare_outputs(describe(value), describe(value), repeatable=True)["text"]


def test_an_asv_benchmark_is_explained_by_its_later_calls(project):
    Path("suite").mkdir()
    Path("suite/bench.py").write_text(
        "from demo import work\nclass Shares:\n    params = [40]\n"
        "    def time_all(self, n):\n        work.shares(range(n))\n"
    )
    commits = planted(project, ONCE, EACH_TIME)
    found = explained(project.folder, *commits, "bench.Shares.time_all(40)", suite=Path("suite"))
    assert (found["window"], figures(found["calls"])) == ("steady", {"size in demo/work.py": (1, 40)})


def test_a_hurried_explanation_is_redone_only_with_more_time(project, quadratic):
    with between(project.folder, *quadratic, "use.py: wall", script=Path("use.py")) as (explainer, step):
        for _ in range(2):
            assert explainer.explain(step, PLENTY.within(0))["notes"] == [
                "No explanation: the time set aside for explanations, or --budget, was used up."
            ]
        assert explainer.explain(step, PLENTY)["phase"] == "python"


@pytest.mark.parametrize("process", ["watch", "count"])
def test_an_explanation_that_failed_is_tried_again_and_one_that_worked_is_kept(
    project, quadratic, monkeypatch, process
):
    def broken(*arguments, **watched):
        raise MeasureError("the disk was full")

    with between(project.folder, *quadratic, "use.py: wall", script=Path("use.py")) as (explainer, step):
        with monkeypatch.context() as patch:
            patch.setattr(Observer, process, broken)
            assert "the disk was full" in explainer.explain(step, PLENTY)["notes"][0]
        assert (found := explainer.explain(step, PLENTY))["notes"] == []
        monkeypatch.setattr(Observer, process, broken)
        assert explainer.explain(step, PLENTY) == found


def test_a_script_that_never_ends_is_stopped_in_time(project, quadratic):
    Path("use.py").write_text("import demo.work\nwhile True:\n    demo.work.shares(range(9))\n")
    with between(project.folder, *quadratic, "use.py: wall", script=Path("use.py")) as (explainer, step):
        [explainer.runner.build(point) for point in step.points]
        assert "time" in explainer.explain(step, PLENTY.within(2))["notes"][0]


@pytest.mark.slow
def test_benchmarks_that_moved_for_different_reasons_are_each_explained(project):
    Path("suite").mkdir()
    calls = {"a": "first", "b": "second", "c": "first"}
    Path("suite/bench.py").write_text(
        "from demo import work\n" + "".join(f"def time_{n}():\n    work.{f}()\n" for n, f in calls.items())
    )
    text = "import time\ndef first():\n    time.sleep({0})\ndef second():\n    time.sleep({0})\n"
    commits = planted(project, text.format(0.001), text.format(0.03))
    with between(project.folder, *commits, "", suite=Path("suite")) as (explainer, step):
        changes = tuple(
            Change(f"bench.time_{name}", ratio, (ratio, ratio)) for name, ratio in zip("abc", (9, 8, 7), strict=True)
        )
        found = explainer.explain(replace(step, changes=changes), PLENTY)
    told = [(each["benchmark"], each["python"][0]["function"]) for each in (found, *found["others"])]
    assert told == [("bench.time_a", "first"), ("bench.time_b", "second")]


def test_no_change_suggests_a_command_that_works(run, project):
    Path("my use.py").write_text(USE)
    commits = planted(project, EACH_TIME, EACH_TIME + "# New.\n")
    Path("cheap.py").write_text("import demo\nprint('took 1.000 s')\n")
    [advice] = run(project.folder, *commits, "--script", "cheap.py", "--min-change", "50").report["advice"]
    assert advice.endswith(f"bisect-perf explain {project.folder} {commits[1]} --script cheap.py")
    outcome = run("explain", project.folder, commits[1], "--script", "my use.py")
    assert (outcome.status, outcome.report["verdict"]) == (0, "explained")
    assert "size (demo/work.py:8)" in outcome.out
    assert figures(outcome.report["explanation"]["python"][0]["figures"])["calls"] == (None, 150)


@pytest.mark.parametrize(("first", "second", "verdict", "ratio"), [(1, 4, "slower", 4), (4, 1, "faster", 0.25)])
def test_two_scripts_get_a_confirmed_ratio(run, project, first, second, verdict, ratio):
    project.commit(files={"demo/work.py": EACH_TIME})
    for name, cost in (("a.py", first), ("b.py", second)):
        Path(name).write_text(f"import demo.work\ndemo.work.shares(range({cost**3}))\nprint('took {cost} s')\n")
    outcome = run("explain", project.folder, "HEAD", "--script", "a.py", "--script", "b.py")
    assert (outcome.report["verdict"], outcome.report["changes"][0]["ratio"]) == (verdict, pytest.approx(ratio))
    assert outcome.report["command"].endswith("HEAD --script a.py --script b.py")
    assert figures(outcome.report["explanation"]["calls"])["size in demo/work.py"] == (first**3, second**3)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--stmt", "1", "--stmt", "2", "--stmt", "3"], "one reproducer or two"),
        (["--stmt", "1", "--stmt", "1"], "are the same"),
        (["--stmt", "1", "--script", "cost.py"], "Give one of them"),
        (["--script", "cost.py", "--script", "absent.py"], "no file absent.py"),
        ([], "no built-in benchmarks"),
    ],
)
def test_wrong_input_to_explain(run, project, options, said):
    outcome = run("explain", project.folder, "HEAD", *options)
    assert (outcome.status, said in outcome.err) == (2, True)


# The oldest are the pins of the search of e3nn-jax in test_cases.py, so that the two install them once.
JAXES = [
    "jax==0.4.13 jaxlib==0.4.13 numpy==1.25.0 scipy==1.10.1 ml-dtypes==0.2.0 opt-einsum==3.3.0",
    pytest.param("jax", marks=pytest.mark.slow),
]


@pytest.fixture(params=JAXES, ids=["oldest", "newest"])
def with_jax(request, real_cache, tmp_path):
    """A project, and the options that give it JAX from the real index."""
    return Project(tmp_path / "demo"), {"requirements": tuple(request.param.split()), "cache_dir": real_cache}


@pytest.mark.slow
def test_a_retrace_at_each_call(with_jax):
    project, options = with_jax
    before = "import jax\n_step = jax.jit(lambda x: x * 2 + 1)\ndef step(x):\n    return _step(x)\n"
    after = "import jax\ndef step(x):\n    return jax.jit(lambda x: x * 2 + 1)(x)\n"
    Path("use.py").write_text(
        "import numpy\nfrom demo import work\nfor _ in range(12):\n    work.step(numpy.ones(3))\n"
    )
    found = explained(
        project.folder, *planted(project, before, after), "use.py: wall", script=Path("use.py"), **options
    )
    assert figures(found["counts"]) == {"traces": (1, 12), "compilations": (1, 12), "executions": (12, 12)}
    [pitfall] = found["traps"]
    assert (pitfall["kind"], pitfall["place"]["function"], pitfall["place"]["changed"]) == ("retraced", "step", "line")
    assert "A new function object" in pitfall["text"]
    assert found["program"]["same"] and "runtime" not in found


@pytest.mark.slow
def test_an_unrolled_loop(with_jax):
    project, options = with_jax
    before = "import jax\ndef waves(x):\n    return jax.lax.map(lambda i: jax.lax.sin(x * i), jax.numpy.arange(40.0))\n"
    after = "import jax\n@jax.jit\ndef waves(x):\n    return jax.numpy.stack([jax.lax.sin(x * i) for i in range(40)])\n"
    setup = "import jax, numpy\nfrom demo import work\nx = numpy.ones(3, 'float32')"
    commits = planted(project, before, after)
    found = explained(project.folder, *commits, "stmt: first", stmt="jax.jit(work.waves)(x)", setup=setup, **options)
    program = found["program"]
    assert not program["same"]
    assert figures(program["kinds"])["sin"] == (1, 40)
    assert {"operations", "XLA flops", "bytes accessed"} <= figures(program["totals"]).keys()
    site = program["sites"][0]
    assert (site["file"], site["line"], site["function"], site["changed"]) == ("demo/work.py", 4, "waves", "line")
    assert site["callers"][0]["file"] == "<stmt>"
    assert found["outputs"] == {"same": True, "text": "The outputs agree in shape, type and value."}


@pytest.mark.slow
def test_explain_names_the_pitfalls(with_jax, run):
    project, options = with_jax
    Path("use.py").write_text(
        dedent("""\
            import time
            import jax
            x = jax.numpy.ones(3)
            for _ in range(50):
                x = x + x
            start = time.perf_counter()
            jax.jit(lambda x: x * 2).lower(x).compile()
            print(f"took {time.perf_counter() - start:.4f} s")
        """)
    )
    pins = [word for requirement in options["requirements"] for word in ("--with", requirement)]
    outcome = run("explain", project.folder, "HEAD", "--script", "use.py", "--cache-dir", options["cache_dir"], *pins)
    traps = {pitfall["kind"]: pitfall["place"]["line"] for pitfall in outcome.report["explanation"]["traps"]}
    assert traps == {"never-jitted": 5, "compile-timed": 6}


@pytest.mark.timed
def test_the_transpose_of_a_strided_convolution(run, real_cache):
    setup = dedent("""\
        import jax, numpy
        x, w = numpy.ones((1, 3, 224, 224), "float32"), numpy.ones((64, 3, 16, 16), "float32")
        def loss(w, x):
            return (jax.lax.conv(x, w, (16, 16), "VALID") ** 2).mean()
        by_w, by_x = (jax.jit(jax.grad(loss, argument)) for argument in (0, 1))
    """)
    both = ("--setup", setup, "--stmt", "by_w(w, x)", "--stmt", "by_x(w, x)")
    report = run("explain", "jax", "0.6.2", *both, "--cache-dir", real_cache).report
    first = report["explanation"]["operations"][0]
    assert (report["verdict"], first["function"], "conv_general_dilated" in first["name"]) == ("slower", "loss", True)
    assert (first["transposed"], first["dilation"]) == (True, [16, 16])


@pytest.mark.timed
def test_the_same_program_points_at_jaxlib_and_a_flag(real_cache):
    script = Path(__file__).parents[2] / "examples" / "jax_small_scan.py"
    [label] = read_times("jax 0.4.31, 2000 steps: median 100.0 us")
    benchmark, given = f"{script.name}: printed {label}", {"script": script, "cache_dir": real_cache}
    with between("jax", "0.4.31", "0.4.33", benchmark, **given) as (explainer, step):
        found = explainer.with_reproducer(step, explainer.with_flags(step, explainer.explain(step, PLENTY)), PLENTY)
    assert (found["runtime"], found["flag"]["variable"]) == ("jaxlib", "XLA_FLAGS=--xla_cpu_use_thunk_runtime=false")
    assert found["flag"]["gain"] > 2
    [loop] = found["operations"]
    assert ("lax.scan" in loop["code"], loop["loop"]["turns"], loop["alike"]) == (True, 2000, True)
    assert (found["reproducer"]["holds"], found["reproducer"]["slow"]["jaxlib"]) == ("loop", "0.4.33")


@pytest.mark.timed
def test_a_row_write_inside_a_loop_that_is_one_kernel(run, real_cache):
    script = Path(__file__).parents[2] / "examples" / "jax_row_update.py"
    outcome = run("jax", "0.11.0", "0.11.1", "--script", script, "--releases-only", "--cache-dir", real_cache)
    found = outcome.report["culprits"][0]["explanation"]
    assert ".at[t + 1].set" in found["operations"][0]["code"]
    assert found["reproducer"]["ratio"] > 30


MODEL = """\
import functools, jax, numpy
from demo import work
SECRET_WEIGHTS = numpy.full((300, 300), 0.7654321, "float32") + numpy.eye(300, dtype="float32")
@jax.jit
def secret_layer(x):
    return jax.numpy.tanh(x @ SECRET_WEIGHTS)
@functools.partial(jax.jit, donate_argnums=0)
def secret_step(x, unused, turns):
    x = secret_layer(x)
    return jax.lax.fori_loop(0, turns, lambda i, x: x / 2, work.rows(x))
x = jax.numpy.ones((300, 300))
for _ in range(10):
    x = secret_step(x, 1.0, 3)
"""
SORTING = ("def rows(x):\n    return x\n", "def rows(x):\n    x = x + 1\n    return x.sort(0).sort(1)\n")


@pytest.mark.timed
def test_the_operation_that_a_commit_added(with_jax):
    project, options = with_jax
    Path("use.py").write_text(MODEL.replace("range(10)", "range(100)"))
    found = explained(project.folder, *planted(project, *SORTING), "use.py: wall", script=Path("use.py"), **options)
    first = found["operations"][0]
    assert (first["name"], first["file"], first["line"], first["changed"]) == ("sort", "demo/work.py", 3, "line")
    assert first["after"] > 3 * first["before"]
    assert ["sort(" in found["attached"]["files"][name] for name in ("before.hlo", "after.hlo")] == [False, True]


@pytest.mark.slow
def test_a_reproducer_runs_without_the_model_and_holds_nothing_of_it(with_jax, tmp_path):
    project, options = with_jax
    Path("use.py").write_text(MODEL)
    with between(project.folder, *planted(project, *SORTING), "", script=Path("use.py"), **options) as (tools, step):
        side = Side("after", step.points[1], "use.py: wall", tools.runner)
        [seen] = Observer(side, Suspects({"demo"}, False)).watch(Limits(120), memory=False, clocks=False, parts=True)
        environment = tools.runner.build(side.point)
    [program] = [each for each in seen.window("first").runs if each.name == "secret_step"]
    assert len(program.parts) > 1 and program.parts[None]["inputs"][-1][2] == 3
    for number, compiling in ((None, False), (None, True), (max(filter(None, program.parts)), False)):
        text = script(program.parts[number], environment, environment, compiling=compiling)
        assert not re.search(r"(?i)secret|demo|use\.py|7654|0x[0-9a-f]{20}", text)
        assert f'"jaxlib=={jax_pins(environment)["jaxlib"]}",' in text
        (tmp_path / "alone.py").write_text(text)
        command = [environment.python, "alone.py", "seen.hlo"]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment.variables(), text=True)
        assert re.fullmatch(rf"{'compiling' if compiling else 'running'}: [\d.]+ ms\n", printed)
        assert (tmp_path / "seen.hlo").read_text().startswith("HloModule")


@pytest.mark.slow
def test_the_largest_new_buffer(with_jax):
    project, options = with_jax
    before = "def spread(x):\n    return x.sum()\n"
    after = "def spread(x):\n    x = x + 1\n    pairs = x @ x.T\n    return pairs.sort(0)[0].sum()\n"
    Path("use.py").write_text("import jax\nfrom demo import work\njax.jit(work.spread)(jax.numpy.ones((700, 4)))\n")
    commits = planted(project, before, after)
    found = explained(project.folder, *commits, "use.py: memory", unit="bytes", script=Path("use.py"), **options)
    largest = found["buffers"][0]
    assert (largest["signature"], largest["bytes"]) == ("f32[700,700]", 4 * 700 * 700)
    assert (largest["file"], largest["line"]) == ("demo/work.py", 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("step(x, Config())", "static argument cfg misses jit's cache: it is a new Config at each call"),
        ("step(x, cfg=i)", "static argument cfg misses jit's cache, because its value changes (0, then 1)"),
        ("step(x[: i + 1], 0)", "argument x misses jit's cache, because its shape or type changes (float32[1], then"),
        ("step({str(i): x}, 0)", "argument x misses jit's cache, because its pytree's structure"),
    ],
)
def test_the_argument_that_misses_the_cache(with_jax, run, call, said):
    project, options = with_jax
    Path("use.py").write_text(
        "import jax, numpy\nclass Config: pass\nx = numpy.ones(9, 'float32')\n"
        "step = jax.jit(lambda x, cfg: jax.tree_util.tree_leaves(x)[0] * 2, static_argnames='cfg')\n"
        f"for i in range(4):\n    {call}\n"
    )
    pins = [word for requirement in options["requirements"] for word in ("--with", requirement)]
    outcome = run("explain", project.folder, "HEAD", "--script", "use.py", "--cache-dir", options["cache_dir"], *pins)
    [pitfall] = outcome.report["explanation"]["traps"]
    assert (said in pitfall["text"], pitfall["place"]["line"]) == (True, 6)


def test_a_build_tells_its_xla_defaults(with_jax):
    project, options = with_jax
    with between(project.folder, project.first, project.commit(), "", stmt="pass", **options) as (explainer, step):
        found = defaults(explainer.runner.build(step.points[0]))
    assert (found["xla_cpu_multi_thread_eigen"], found["xla_cpu_enable_fast_math"]) == ("true", "false")
    assert found["xla_backend_optimization_level"] == "3"
