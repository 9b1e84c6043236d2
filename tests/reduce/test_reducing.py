"""Searches that end in a patch. Each function declares what it costs, so the machine's speed does not matter."""

import json
import subprocess
from pathlib import Path

import pytest

from bisect_perf.errors import OutOfTime
from bisect_perf.history.package import Package
from bisect_perf.measure.inspection.outputs import printed_results
from bisect_perf.model import Revision
from bisect_perf.pipeline import queue
from bisect_perf.reduce import reducer
from bisect_perf.reduce.layout import Layout
from bisect_perf.system.cache import Cache

USE = "from demo import work\nresult = work.run()\nprint(f'took {sum(work.SPENT):.2f} s')\n"
BEFORE = """SPENT = [1]


def double(x):
    return 2 * x


def unused(x):
    return x


def run():
    return double(21)
"""
AFTER = """SPENT = [1]


def double(x):
    return x + x


def unused(x):
    return +x


def check(x):
    SPENT.append(8)
    return x


def run():
    x = 21
    check(x)
    return double(x)
"""


@pytest.fixture
def guilty(project):
    Path("use.py").write_text(USE)
    return [project.commit(files={"demo/work.py": text}) for text in (BEFORE, AFTER)]


def reduced(run, *arguments):
    outcome = run(*arguments, "--script", "use.py", "--no-explain", "--no-advice", "--out", "out")
    [culprit] = outcome.report["culprits"]
    return outcome, culprit["reduction"]


def changed(patch):
    return [line for line in patch.splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")]


@pytest.mark.slow
def test_the_guilty_line_applies_to_bad_and_the_search_repeats_from_the_cache(run, project, guilty, monkeypatch):
    bad = project.commit(files={"demo/work.py": f"import os\n{AFTER}"})
    outcome, found = reduced(run, project.folder, guilty[0], bad, "--reduce")
    assert changed(found["patch"]) == ["-    check(x)"]
    assert (found["changes"], found["applies_to"], found["outputs"]) == (1, bad, "same")
    assert found["of"] >= 5
    assert found["interval"][0] <= found["ratio"] == pytest.approx(1 / 9)
    assert Path("out/culprit-1.patch").read_text() == found["patch"]
    project.git("apply", "--check", Path("out/culprit-1.patch").resolve())
    assert "The project's own tests were not run" in outcome.out
    assert "    git apply culprit-1.patch\n" in outcome.out
    assert outcome.err.index("confirmed:") < outcome.err.index("seeking a patch")

    monkeypatch.setattr("bisect_perf.reduce.reducer._Reducing", None)
    assert reduced(run, project.folder, guilty[0], bad, "--reduce")[1] == found
    assert reduced(run, project.folder, guilty[0], bad, "--no-reduce")[1] is None
    assert not Path("out/culprit-1.patch").exists()


@pytest.mark.slow
def test_lines_that_were_edited_since_leave_the_patch_to_the_culprit(run, project, guilty):
    project.commit(files={"demo/work.py": AFTER.replace("    check(x)", "    check(x=x)").replace("(8)", "(+8)")})
    assert reduced(run, project.folder, guilty[0], "HEAD", "--reduce")[1]["applies_to"] == guilty[1]


def test_two_wheels_are_enough_and_leaving_out_the_work_is_no_fix(run, index):
    """Deleting the first new line would be the smallest way to be fast, and would lose the result."""
    Path("use.py").write_text(USE)
    old = "SPENT = [1]\ndef run():\n    x = []\n    x += [1]\n    x += [2]\n    return x\n"
    new = "SPENT = [1]\ndef run():\n    x = []\n    SPENT.append(x.extend([1, 2]) or 8)\n    len(x)\n    return x\n"
    for version, text in (("1.0", old), ("1.1", new)):
        index.publish("demo", version, {"demo/__init__.py": "", "demo/work.py": text})
    found = reduced(run, "demo", "1.0", "1.1", "--reduce")[1]
    Path("demo").mkdir()
    Path("demo/work.py").write_text(new)
    subprocess.run(["git", "apply", "out/culprit-1.patch"], check=True)
    exec(Path("demo/work.py").read_text(), names := {})
    assert (names["run"](), names["SPENT"], found["applies_to"]) == ([1, 2], [1], "1.1")


@pytest.mark.slow
def test_where_flops_follow_the_step_only_the_last_patch_is_timed(run, project, guilty, monkeypatch):
    """The cost that the source declares stands in for XLA's count."""
    counted, profile = [], reducer._Reducing._profile

    def counting(self, points):
        (point,), (window,) = points, profile(self, points)
        source = self._tools.wheels.of(point.revision, point.python).read("demo/work.py")
        counted.append(point)
        window.counts["flops"] = 9.0 if b"    check(x)" in source and b"append(8)" in source else 1.0
        return [window]

    monkeypatch.setattr(reducer._Reducing, "_profile", counting)
    monkeypatch.setattr(reducer, "_flops", lambda window: window.counts["flops"])
    monkeypatch.setattr(reducer, "screen", None)
    found = reduced(run, project.folder, *guilty, "--reduce")[1]
    assert (changed(found["patch"]), found["ratio"]) == (["-    check(x)"], pytest.approx(1 / 9))
    assert len(counted) > 2  # Both sides, and then the trials.


@pytest.fixture
def hurried(monkeypatch):
    """The time for narrowing ends as soon as the whole culprit has been tried."""

    def out_of_time(self):
        raise OutOfTime
        yield

    monkeypatch.setattr("bisect_perf.reduce.narrowing.Narrowing.run", out_of_time)


def test_with_little_time_a_culprit_is_undone_whole_and_measured(run, project, guilty, hurried):
    found = reduced(run, project.folder, *guilty)[1]
    assert (found["changes"], found["complete"], found["ratio"]) == (found["of"], False, pytest.approx(1 / 9))
    assert found["outputs"] == "same"
    project.git("apply", Path("out/culprit-1.patch").resolve())
    assert (project.folder / "demo/work.py").read_text() == BEFORE


def test_with_no_time_there_is_no_patch_unless_it_is_asked_for(run, project, guilty, monkeypatch):
    monkeypatch.setitem(queue._CAPS, "reduce", queue._Cap(0))
    outcome, found = reduced(run, project.folder, *guilty)
    assert (found, "Add --reduce to keep looking" in outcome.out) == (None, True)
    assert reduced(run, project.folder, *guilty, "--reduce")[1]["complete"]


def building(project, statement):
    """A backend that first runs a statement on `text`, the source of `work.py`, and builds what that leaves."""
    edit = f"work = pathlib.Path('demo/work.py'); text = work.read_text(); {statement}; work.write_text(text)"
    hook = f"def build_wheel(*given, **more):\n    {edit}\n    return plain(*given, **more)\n"
    return f"{(project.folder / 'backend.py').read_text()}\nimport pathlib\nplain = build_wheel\n{hook}"


def test_a_line_that_the_build_wrote_drops_out_alone(run, project, hurried):
    Path("use.py").write_text(USE)
    backend = building(project, "text = text.replace('UNSET', str(len(text)))")
    before, after = (f"BUILD = 'UNSET'\n{text}" for text in (BEFORE, AFTER))
    commits = [project.commit(files={"demo/work.py": text, "backend.py": backend}) for text in (before, after)]
    found = reduced(run, project.folder, *commits)[1]
    assert (found["of"] - found["changes"], found["ratio"]) == (1, pytest.approx(1 / 9))
    project.git("apply", Path("out/culprit-1.patch").resolve())
    assert (project.folder / "demo/work.py").read_text() == before


@pytest.mark.parametrize(
    ("statement", "said"),
    [("text += 'SPENT[0] = 9' * ('check' not in text)", "No patch of its"), ("assert 'check' in text", "and built")],
)
@pytest.mark.slow
def test_a_patch_that_fixes_only_the_wheel_is_not_handed_over(run, project, statement, said):
    Path("use.py").write_text(USE)
    good = project.commit(files={"demo/work.py": "SPENT = [1]\ndef run():\n    return 1\n"})
    slow = "SPENT = [1]\ndef run():\n    SPENT.append(8)  # check\n    return 1\n"
    bad = project.commit(files={"demo/work.py": slow, "backend.py": building(project, statement)})
    outcome, found = reduced(run, project.folder, good, bad, "--reduce")
    assert found is None
    assert said in " ".join(outcome.out.split())


def test_a_patch_with_a_credential_is_withheld(run, project, hurried):
    Path("use.py").write_text(USE)
    old = "SPENT = [1]\nURL = 'https://me:hunter2@example.org'\nrun = int\n"
    commits = [project.commit(files={"demo/work.py": text}) for text in (old, old.replace("[1]", "[9]"))]
    outcome, found = reduced(run, project.folder, *commits)
    assert found is None
    assert "holds a credential" in outcome.out


@pytest.mark.parametrize(
    ("use", "fill", "outputs"),
    [
        ("work.run(Box([]))", "into.rows += x", "same"),
        ("list(work.run(None))", "yield from [0, 0, 0, *x]", "same"),
        ("work.run('rows')", "pathlib.Path(into).write_text(str(x))", "same"),
        ("work.run(None)", "return Box(x), time.time()", "same"),
        ("work.run(None)", "return 1, (each for each in ()), threading.Lock(), x", "unknown"),
        ("work.run(None)", "return os.system(f': {x}')", "unknown"),
        ("work.run(None)", "ROWS.extend(x)", "unknown"),
    ],
)
@pytest.mark.slow
def test_the_statement_that_does_the_work_is_not_deleted(run, project, use, fill, outputs):
    head = "import os, pathlib, threading, time\nSPENT, ROWS = [1], []\nclass Box:\n    __slots__ = ['rows']\n"
    head += "    def __init__(self, rows):\n        self.rows = rows\ndef run(into):\n"
    bodies = "    x = [1, 2]\n", "    x = list()\n    SPENT.append(x.extend([1, 2]) or 8)\n"
    script = f"from demo import work\nBox = work.Box\n{use}\nprint('done')\nprint(f'took {{sum(work.SPENT):.2f}} s')\n"
    Path("use.py").write_text(script)
    commits = [project.commit(files={"demo/work.py": f"{head}{body}    {fill}\n"}) for body in bodies]
    found = reduced(run, project.folder, *commits, "--reduce")[1]
    assert "+    x = [1, 2]" in changed(found["patch"])
    assert found["outputs"] == outputs


@pytest.mark.slow
def test_a_tagged_release_is_patched_in_its_checkout(run, project, index):
    Path("use.py").write_text(USE)
    for version, text in (("1.0", BEFORE), ("1.1", AFTER), ("1.2", AFTER)):
        project.commit(files={"demo/work.py": text.replace("    check(x)", "    check(x)\n    x = +x")})
        project.release(version, index)
    found = reduced(run, "demo", "1.0", "1.2", "--repo", project.folder, "--reduce")[1]
    assert (changed(found["patch"]), found["applies_to"]) == (["-    check(x)"], "1.2")


def test_a_patch_has_the_paths_of_the_repository_and_none_that_the_build_wrote(project):
    commit = project.commit(files={"src/lib/a.py": "x = 1\n", "docs/src/lib/a.py": ""})
    package = Package("lib", Cache(), None, str(project.folder))
    assert Layout(package, Revision("lib", commit=commit), ["lib/a.py"]).path_of("lib/a.py") == "lib/a.py"
    package.history()
    layout = Layout(package, Revision("lib", commit=commit), ["lib/a.py", "lib/_version.py"])
    assert [layout.path_of(name) for name in ("lib/a.py", "lib/gone.py")] == ["src/lib/a.py", "src/lib/gone.py"]
    assert layout.sources(dict.fromkeys(["lib/a.py", "lib/_version.py"], ("x = 2\n",))) == {"lib/a.py": ("x = 1\n",)}


@pytest.mark.slow
def test_a_dependency_is_reduced_at_its_version_in_the_bad_lock(run, index):
    Path("use.py").write_text(USE)
    for version, text in (("1.0", BEFORE), ("1.1", AFTER), ("1.2", f"import os\n{AFTER}")):
        index.publish("demo", version, {"demo/__init__.py": "", "demo/work.py": text})
        Path(f"{version}.txt").write_text(f"demo=={version}\n")
    found = reduced(run, "deps", "1.0.txt", "1.2.txt", "--reduce")[1]
    assert (changed(found["patch"]), found["applies_to"]) == (["-    check(x)"], "1.2")


def test_a_cause_outside_the_python_files_gets_no_patch(run, index):
    Path("use.py").write_text("import demo\nprint('took', open(demo.__path__[0] + '/cost').read(), 's')\n")
    for version, cost in (("1.0", "1.0"), ("1.1", "9.0")):
        index.publish("demo", version, {"demo/__init__.py": f"VERSION = {version}\n", "demo/cost": cost})
    outcome, found = reduced(run, "demo", "1.0", "1.1", "--reduce")
    assert found is None
    assert "No patch of its Python files gave the time back" in outcome.out


def test_what_a_script_prints_is_compared_without_its_times():
    def read(seconds, clock, count=2000):
        return json.dumps(printed_results(f"{count} parts in {seconds} s\n--- a.py {clock}\ntook {seconds}\nloss 0.25"))

    assert read(0.5, "10:00:01.25") == read(12.25, "10:00:09.5") != read(0.5, "10:00:01.25", 1999)
    assert printed_results("took 0.5 s\n") is None
