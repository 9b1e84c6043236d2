"""What a script must be, and which of its numbers are times."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bisect_perf.errors import InputError
from bisect_perf.model import Point, Revision
from bisect_perf.model.samples import Measured, Printed
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.report.progress import Progress
from bisect_perf.workloads.idle import refuse_if_idle
from bisect_perf.workloads.printed.behaviour import doubt_about, is_doubtful


@pytest.mark.parametrize(
    "text",
    [
        '"""Only words."""\n# and a comment',
        "import demo\ndef main():\n    demo.work()",
        "import demo\ndef solve():\n    demo.work()\nif __name__ == '__main__':\n    pass",
        "import demo, pytest\ndef make(): ...\nDATA = make()\n@pytest.mark.slow\ndef test_work():\n    demo.work(DATA)",
        "import unittest, warnings\nwarnings.simplefilter('ignore')\nclass TestWork(unittest.TestCase): ...",
        "def time_work(): ...",
    ],
)
def test_a_file_that_does_no_work_is_refused(text):
    with pytest.raises(InputError, match=r"does no work|holds no code"):
        refuse_if_idle(text, Path("case.py"))


@pytest.mark.parametrize(
    "text",
    [
        "import demo",
        "def main(): ...\nif __name__ == '__main__':\n    main()",
        "def test_work(): ...\ndef start():\n    test_work()\nstart()",
        "import unittest\nclass TestWork(unittest.TestCase): ...\nunittest.main()",
        "import demo\ndef unused(): ...\nresult = demo.work()",
        "import timeit\ndef bench(): ...\nprint(timeit.timeit('bench()', globals=globals()))",
        "type X = not even Python",
    ],
)
def test_a_file_that_works_is_accepted(text):
    assert refuse_if_idle(text, Path("case.py")) is None


def test_the_gate_refuses_a_file_of_tests(project, run):
    project.commit()
    Path("test_it.py").write_text("import demo\ndef test_cost():\n    assert demo.COST\n")
    outcome = run("compare", project.folder, "HEAD~", "HEAD", "--script", "test_it.py")
    assert (outcome.status, "never calls it" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("form", "values", "clock", "doubt"),
    [
        ("declared", [30, 30], False, ""),
        ("unit", [0.5, 0.5], False, ""),
        ("unit", [30, 31], False, ""),
        ("unit", [30, 30], True, "longer than the whole process"),
        ("bare", [0.5, 0.6], True, ""),
        ("bare", [30, 31], True, "longer than the whole process"),
        ("bare", [0.5, 0.5], True, "the same in every process"),
        ("bare", [0.5, 0.6], False, "reads no clock"),
    ],
)
def test_a_number_must_behave_like_a_time(form, values, clock, doubt):
    samples = [Measured(Point("3.11"), "x", value, seconds=1.0, printed=Printed("", form)) for value in values]
    found = doubt_about(samples, clock)
    assert doubt in found and bool(found) == bool(doubt)
    # One process is too few exactly where a second could change the answer.
    same, other = (
        doubt_about([samples[0], each], True) for each in (samples[0], replace(samples[0], value=values[0] + 0.1))
    )
    assert is_doubtful(samples[0]) == (bool(same) != bool(other))


def test_a_script_may_name_the_package_under_search_by_url_and_with_an_extra(index, run):
    index.publish("extra", "1.0", "")
    for cost in (1, 3):
        index.publish("demo", f"{cost}.0", f"COST = {cost}", ["extra; extra == 'complete'"])
    block = '# /// script\n# dependencies = ["demo[complete]@git+https://example.org/demo.git@main"]\n# ///\n'
    Path("use.py").write_text(block + "import demo, extra\nprint('took', demo.COST, 's')\n")
    assert run("compare", "demo", "1.0", "3.0", "--script", "use.py").releases == [("demo", "3.0")]


def test_the_memory_of_a_child_process_counts(process):
    script = "import demo, subprocess, sys\nsubprocess.run([sys.executable, '-c', 'b\"x\" * 300_000_000'])\n"
    assert process(script, metric="memory")["memory"].value > 300e6


def test_too_few_printed_digits_forbid_no_change(index, run):
    for minor, cost in enumerate((0.06, 0.14)):
        index.publish("demo", f"1.{minor}", f"COST = {cost}")
    Path("cost.py").write_text("import demo\nprint(f'took {demo.COST:.1f} s')\n")
    outcome = run("compare", "demo", "1.0", "1.1", "--script", "cost.py", "--metric", "printed")
    assert (outcome.status, "digits" in outcome.out) == (3, True)


def selected(index, script, good, bad):
    """The benchmarks and warnings of a search that ends once it has chosen them."""
    index.publish("demo", "1.0", good)
    index.publish("demo", "2.0", bad)
    Path("use.py").write_text(script)
    tools = open_toolchain(options := Options(script=Path("use.py")))
    with open_measuring(options, tools, "demo", Progress()) as measuring:
        ends = [Point(f"3.{sys.version_info.minor}", revision=Revision("demo", each)) for each in ("1.0", "2.0")]
        selection = measuring.trial_runs.select(ends)
    return [name.removeprefix("use.py: ") for name in selection.benchmarks], " ".join(map(str, selection.notes))


@pytest.mark.every_process
@pytest.mark.parametrize(("growth", "second"), [(1, "steady state"), (2, "last call")])
def test_times_that_grow_at_either_end_are_no_steady_state(index, growth, second):
    script = "import demo\nfor n in range(8): print(f'parse took {demo.GROWTH ** n * (1 + n % 2 / 9):.3f} s')"
    names, _ = selected(index, script, "GROWTH = 1", f"GROWTH = {growth}  # later")
    assert names == ["printed parse (first call)", f"printed parse ({second})"]


@pytest.mark.every_process
@pytest.mark.parametrize(
    ("number", "names"),
    [
        ("time.perf_counter() - start", ["printed time (first call)", "printed time (steady state)"]),
        ("0.03 + random.random() / 1000", ["wall"]),  # Each fits in the process, but together they do not.
    ],
)
def test_bare_numbers_in_a_loop_are_read_if_they_behave_like_times(index, number, names):
    loop = f"for _ in range(400):\n    start = time.perf_counter()\n    sum(range(9000))\n    print({number})"
    assert selected(index, f"import demo, random, time\nprint('starting')\n{loop}", "", "#")[0] == names


@pytest.mark.every_process
def test_a_script_that_prints_its_memory_is_told_of_the_metric(index):
    _, warnings = selected(index, "import demo\nprint('peak RSS: 312.5 MiB')", "", "#")
    assert "`peak RSS: 312.5 MiB` is an amount of memory" in warnings and "--metric memory" in warnings
