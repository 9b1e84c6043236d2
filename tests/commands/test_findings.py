"""Sweeps of any package by any reproducer, the findings that they store, and `init`."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from bisect_perf import read_history
from bisect_perf.commands.causes import _store
from bisect_perf.tracking.findings import FindingStore, merged
from histories import NAME, costs, find, record
from projects import Project


@pytest.fixture
def sweep(run, project):
    def sweep(*arguments, package="demo", script=("--script", "cost.py")):
        outcome = run("sweep", package, "--machine", "box", "--rounds", 1, "--json", "-", *script, *arguments)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out) | {"err": outcome.err}

    return sweep


@pytest.fixture
def dip(project, index):
    """The commits that make 1.1 slower and that repair it in 1.3."""
    project.release("1.0", index)
    project.commit()
    slow = project.commit("Slow down", files={"demo/work.py": "FACTOR = 4  # private words\n"})
    project.release("1.1", index)
    project.release("1.2", index)
    fast = project.commit("Mend it", files={"demo/work.py": "FACTOR = 1\n"})
    project.release("1.3", index)
    return slow, fast


def steps(report):
    return [(step["before"], step["after"], round(step["ratio"], 2)) for step in report["steps"]]


def asv(*arguments):
    done = subprocess.run([sys.executable, "-m", "asv", *arguments], capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_a_slowdown_that_came_and_went_is_two_steps_with_their_causes(run, sweep, project, dip):
    asked = ("1.0..1.3", "--bisect", "--no-explain", "--root", "kept")

    from_wheels = sweep(*asked)
    assert steps(from_wheels) == [("1.0", "1.1", 4), ("1.2", "1.3", 0.25)]
    assert all(step["interval"][0] <= step["ratio"] and step["moved"] == "package" for step in from_wheels["steps"])
    assert {(f["first_bad_release"], f["commit"]) for f in from_wheels["findings"]} == {("1.1", None), ("1.3", None)}
    assert all("demo/work.py" in finding["files"] for finding in from_wheels["findings"])
    assert run("findings", "demo-1.1", "--accept", "It is worth it.", "--root", "kept").status == 0

    found = {finding["commit"]: finding for finding in sweep(*asked, "--repo", project.folder)["findings"]}
    assert found.keys() == {*dip, None} and found[None]["accepted"] == "It is worth it."
    assert len(list(Path("kept/findings/demo").iterdir())) == 3
    slowdown = found[dip[0]]
    assert slowdown["repair"] == {"release": "1.3", "finding": found[dip[1]]["id"]}
    assert slowdown["accepted"] == "It is worth it."
    stored = "".join(path.read_text() for path in Path("kept").rglob("*.json*"))
    assert "private words" not in stored and str(project.folder.parent) not in stored

    again = sweep(*asked, "--repo", project.folder)
    assert (again["measured"], steps(again), "search 1" in again["err"]) == ([], steps(from_wheels), False)

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("kept")
        assert run(*shlex.split(slowdown["command"])[1:], "--repo", project.folder).commits == [dip[0]]
        assert "1.1" in asv("show", "1.1")
        asv("publish")
        assert run("site").status == 0
        assert "Slow down" in Path("site/index.html").read_text()


def test_a_second_sweep_measures_only_what_is_new_even_on_another_host(sweep, dip):
    assert sweep("1.0..1.2")["measured"] == ["1.0", "1.1", "1.2"]
    later = sweep("1.3", "--machine", "other")
    assert (later["measured"], steps(later)) == (["1.2", "1.3"], [("1.2", "1.3", 0.25)])
    assert len(steps(sweep("--rounds", 0))) == 2


def test_an_edited_reproducer_keeps_its_history_aside_until_the_edit_is_undone(sweep, dip):
    asked, script = ("1.0,1.1", "--bisect", "--no-explain", "--no-reduce"), Path("cost.py").read_text()
    first = sweep(*asked)

    Path("cost.py").write_text(f"{script}# Edited.\n")
    edited = sweep("1.0,1.1")
    assert (edited["measured"], edited["findings"], "changed since" in edited["err"]) == (["1.0", "1.1"], [], True)
    both = {"earlier form" in step["benchmark"]: step["findings"] for step in sweep("--rounds", 0)["steps"]}
    assert both == {True: ["demo-1.1"], False: []}

    Path("cost.py").write_text(script)
    undone = sweep(*asked)
    assert (undone["measured"], undone["steps"], undone["findings"]) == ([], first["steps"], first["findings"])


def test_each_set_of_arguments_has_its_own_history_and_no_file_has_their_credentials(run, sweep, dip):
    password = "sword" + "fish"
    Path("cost.py").write_text("import sys\nprint(f'took {sys.argv[1]} s')\n")
    for revision, seconds in (("1.0", 1), ("1.0", 2), ("1.1", 1)):
        sweep(revision, "--", seconds, "--api-key", password, f"postgresql://app:{password}@db/shop")
    assert run("site").status == 0

    printed = read_history("demo").query("benchmark.str.endswith('printed_time')")
    assert sorted(printed.groupby("benchmark")["value"].agg(list)) == [[1, 1], [2]]
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert not [path for path in files if password in str(path) or password.encode() in path.read_bytes()]


@pytest.mark.parametrize("commits", ["a", "ab", "b", "bc"])
def test_a_later_search_takes_no_reason_away_and_lends_none_to_another_commit(commits):
    recorded, store = record({NAME: costs(1, 9)}, paired=True), FindingStore(Path(), "demo")
    new = [find(letter * 40, "1.0", "1.1", 3) for letter in commits]
    find("a" * 40, "1.0", "1.1", 3, complete=False, accepted="It is worth it.")
    find("d" * 40, "1.0", "1.1", 3, complete=False)

    _store(new, list(recorded.links()), store, {})

    reasons = {finding.id[0]: finding.accepted for finding in store.read() if finding.complete}
    assert reasons == dict.fromkeys(commits) | {"a": "It is worth it."} and len(store.read()) == len(reasons)


@pytest.mark.slow
def test_a_step_in_a_dependency_is_marked_and_blamed_on_it(sweep, project, index):
    index.publish("dep", "1.0", "FACTOR = 1")
    index.publish("dep", "2.0", "FACTOR = 3\ndef new(): pass", day="2024-03-01")
    project.requires = ["dep"]
    project.commit(files={"demo/uses.py": "from dep import FACTOR\n"})
    project.release("1.0", index, day="2024-02-01")
    project.commit(files={"demo/needs.py": "from dep import new\n"})
    project.release("1.1", index, day="2024-03-02")

    report = sweep("1.0..", "--bisect", "--no-explain")

    ((step,), (finding,)) = report["steps"], report["findings"]
    assert (step["moved"], step["pins"]) == ("both", [{"package": "dep", "before": "1.0", "after": "2.0"}])
    assert (finding["kind"], finding["package"]) == ("dependency", "dep")


@pytest.mark.slow
def test_a_finding_larger_than_its_step_says_what_took_some_back(sweep, project, index):
    project.release("1.0", index)
    project.commits(2)
    culprit = project.commit(factor=12)
    project.commits(3)
    repair = project.commit(factor=0.25)
    project.release("1.1", index)

    report = sweep("1.0..", "--bisect", "--no-explain", "--repo", project.folder)

    (finding,) = report["findings"]
    assert (steps(report), finding["commit"]) == ([("1.0", "1.1", 3)], culprit)
    assert any("gives a part back before 1.1" in note and repair[:9] in note for note in finding["notes"])


def test_a_release_that_fails_quickly_is_no_speed_up(sweep, project, index):
    Path("cost.py").write_text(
        "import demo, traceback\n"
        "try:\n    cost = demo.work.cost()\nexcept Exception:\n    traceback.print_exc()\n    cost = 0.1\n"
        "print(f'took {cost} s')\n"
    )
    for version, body in (("1.0", "return 2.0"), ("1.1", "raise RuntimeError('broken')"), ("1.2", "return 2.0")):
        project.commit(files={"demo/work.py": f"def cost():\n    {body}\n"})
        project.release(version, index)
    report = sweep("1.0..")
    assert (steps(report), [what.split()[0] for what in report["problems"]][:1]) == ([], ["1.1"])
    assert {(pair["before"], pair["after"]) for pair in report["pairs"]} == {("1.0", "1.2")}


def test_a_spent_budget_is_said_and_the_same_command_goes_on(run, sweep, dip):
    assert "--budget ran out" in run("sweep", "demo", "1.0,1.1", "--script", "cost.py", "--budget", "0s").out
    assert steps(sweep("1.0,1.1")) == [("1.0", "1.1", 4)]


def test_a_step_that_the_search_cannot_explain_says_why_and_is_not_searched_again(sweep, dip):
    assert steps(sweep("1.0,1.1")) == [("1.0", "1.1", 4)]
    asked = ("1.0,1.1", "--bisect", "--no-explain", "--min-change", 5000)
    (finding,) = sweep(*asked)["findings"]
    assert (finding["kind"], finding["commit"]) == ("unexplained", None)
    assert "saw no change of 5000% or more" in finding["notes"][0]
    assert "search 1" not in sweep(*asked)["err"]


@pytest.mark.slow
def test_a_branch_is_followed_commit_by_commit(run, sweep, project):
    first, slow, last = project.commit(), project.commit("Slow down", factor=3), project.commit()
    report = sweep(f"{first}..main", "--bisect", "--no-explain", package=project.folder)
    assert (report["branch"], steps(report)) == ("main", [(first, slow, 3)])
    assert [finding["commit"] for finding in report["findings"]] == [slow]

    newest = project.commit()
    assert sweep("main", package=project.folder)["measured"] == [last, newest]
    assert run("site").status == 0

    project.git("reset", "--hard", first)
    project.commit("Another")
    outcome = run("sweep", project.folder, "main", "--script", "cost.py")
    assert (outcome.status, "has been rewritten" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("ratio", "explanation"), [(9, ["new", f"In {NAME}: old"]), (2, ["old", "In b.C.track_x(2): new"])]
)
def test_a_culprit_that_is_found_again_keeps_all_it_had_and_explains_its_largest_change(ratio, explanation):
    other, notes = "b.C.track_x(2)", [f"Some of this is undone in {NAME}.", "More is left in b.C.track_x(2)."]
    old = find("a" * 40, "1.0", "1.1", 3, explanation=["old"], notes=notes[:1], accepted="It is worth it.")
    new = find("a" * 40, "1.0", "1.1", ratio, other, explanation=["new"], notes=notes[1:])

    both = merged(old, new)

    assert {change.benchmark: change.ratio for change in both.changes} == {NAME: 3, other: ratio}
    assert (both.explanation, both.accepted, {*both.notes}) == (explanation, "It is worth it.", {*notes})
    assert both.steps == [*old.steps, *new.steps]


@pytest.mark.parametrize(("ratio", "kept"), [(9, "new"), (2, "old")])
def test_a_culprit_that_is_found_again_keeps_the_reproducer_of_what_it_explains(ratio, kept):
    other, store = "b.C.track_x(2)", FindingStore(Path(), "demo")
    steps = list(record({other: costs(1, ratio)}, paired=True).links())
    new = find("a" * 40, "1.0", "1.1", ratio, other, explanation=["new"])
    store.save_reproducer(find("a" * 40, "1.0", "1.1", 3, explanation=["old"]), "old")

    _store([new], steps, store, {new.id: "new"})

    (finding,) = store.read()
    beside = {"new": f"In {NAME}: old", "old": f"In {other}: new"}[kept]
    assert (finding.explanation, store.reproducer(finding)) == ([kept, beside], kept)


def test_a_finding_is_accepted_with_a_reason_and_reopened(run):
    assert "no findings" in run("findings").out
    record({NAME: costs(1, 9, 3, 3, 3)}, paired=True)
    find("ab" * 20, "1.0", "1.1", 3)
    find("ac" * 20, "1.0", "1.1", 3)
    find("d" * 40, "1.1", "1.2", 1 / 3)
    refusals = {("a", "x"): "several", ("ab", " "): "needs a reason", ("d", "x"): "speed-up", ("e", "x"): "No finding"}
    for (name, reason), message in refusals.items():
        outcome = run("findings", name, "--accept", reason)
        assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    assert "accepted: [red]it is right" in run("findings", "ab", "--accept", "[red]it is right").out
    assert run("findings").out.index("acacac") < run("findings").out.index("ababab")
    assert "ababababa, open" in run("findings", "ab", "--reopen").out


def test_a_slowdown_is_not_called_open_unless_the_newest_release_was_measured(run):
    record({NAME: costs(1, 9, 9)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9)
    assert "not shown on the newest" in run("findings", "a").out


@pytest.mark.slow
def test_from_init_to_a_site_in_three_commands(run, project, monkeypatch):
    project.commit()
    monkeypatch.chdir(project.folder)
    printed = run("init").out
    commands = [shlex.split(line)[1:] for line in printed.splitlines() if line.startswith("  bisect-perf")]
    assert len(commands) == 2

    # The example is given a cost that is declared, so that the test times nothing.
    example = Path("benchmarks/example.py")
    example.write_text(
        edited := example.read_text().replace("timeraw_", "track_").replace('return "import demo"', "return 1")
    )
    assert run(*commands[0], "--rounds", 1).status == run(*commands[1]).status == 0
    assert "example" in Path("site/demo@main/charts.html").read_text()

    assert "Wrote" not in run("init").out and example.read_text() == edited
    asv("run", "main^!", "--quick")
    asv("publish")


def test_init_leaves_a_projects_own_asv_setup_alone(run, index, tmp_path, monkeypatch):
    assert run("init").status == 2
    own = {"asv.conf.json": '{"version": 1}', "benchmarks/__init__.py": "", "benchmarks/example.py": "# ours"}
    (project := Project(tmp_path / "other")).requires = ["jax>=0.4"]
    project.commit(files=own)
    monkeypatch.chdir(project.folder)

    assert "--root bisect-perf" in run("init").out

    assert project.git("status", "--short").split() == ["??", ".github/", "??", "bisect-perf/"]
    assert "class Layer(Jitted)" in Path("bisect-perf/benchmarks/example.py").read_text()
