"""Stock asv, in a process of its own, with no terminal and no machine file."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from asv.repo import NoSuchNameError
from asv.util import UserError

import bisect_perf
from bisect_perf.profiles import profiles
from bisect_perf.tracking.asv_repo import Releases
from bisect_perf.tracking.lock_table import LockTable
from tracked import NOVELTY, REPOSITORY, RUN, tracking

ONCE = ("-a", "rounds=1")


@pytest.fixture
def demo(tmp_path):
    with tracking(tmp_path / "tracked") as tracked:
        tracked.index.publish("dep", "1.0", "")
        tracked.project.requires = ["dep"]
        tracked.release("0.1")
        tracked.release("0.2", factor=4)
        yield tracked


def worse(output):
    """The rows of asv's table that are marked as worse."""
    return [(float(ratio), name) for ratio, name in re.findall(r"^\| \+ .*?\| +([\d.]+) +\| (\S+)", output, re.M)]


@pytest.mark.slow
def test_continuous_runs_the_core_tier_and_the_other_commands_read_its_results(demo):
    output = demo.asv("continuous", "0.1", "0.2", status=1)

    assert worse(output) == [(4, f"{RUN}(1)")] and "different locks" not in output
    assert {size for _, size in demo.calls()} == {"1"}
    assert list(bisect_perf.read_history("demo", demo.root)["samples"]) == [8, 8]
    assert worse(demo.asv("compare", "0.1", "0.2")) == [(4, f"{RUN}(1)")]
    assert "Did not find results for commit 9" in demo.asv("compare", "9", "0.2", status=1)
    assert "<0.2>" in demo.asv("show", "0.2")
    demo.asv("publish")
    html = demo.root / ".asv/html/demo"
    assert [row[0] for row in json.loads((html / "regressions.json").read_text())["regressions"]] == [f"{RUN}(1)"]
    assert not re.search(r'<(script|link)[^>]*"https?:', (html / "index.html").read_text())


@pytest.mark.slow
def test_a_pattern_selects_from_quick_a_missing_api_is_skipped_and_crossing_a_span_warns(demo):
    demo.index.publish("dep", "2.0", "", day="2024-02-02")
    demo.project.requires = ["dep>=2"]
    demo.release("0.3", "2024-02-03", files={"demo/novelty.py": "def cost(): return 7"})
    demo.sweep("0.2", "--rounds", 1)

    output = demo.asv("continuous", "0.2", "0.3", "-b", "Cost", *ONCE)

    assert "different locks (dep 2.0 → 1.0)" in output
    table = bisect_perf.read_history("demo", demo.root)
    assert set(table["size"]) == {"1", "2"}
    assert list(table[table["benchmark"] == NOVELTY]["version"]) == ["0.3"]


def test_shared_processes_give_each_revision_and_round_its_own_samples(demo):
    demo.release("0.3", factor=2, files={"demo/novelty.py": "import os\ndef cost(): return os.getpid()"})
    arguments = ("-b", r"Cost.*\(2", "-a", "rounds=2", "--append-samples", "--verbose")
    output = demo.asv("continuous", "0.2", "0.3", *arguments, status=1)

    assert worse(output) == [(2, f"{RUN}(2)")] and output.count("in_turn.py") == 4
    assert [version for version, _ in demo.calls()[-4:]] == ["0.2", "0.3", "0.3", "0.2"]
    table = bisect_perf.read_history("demo", demo.root)
    (novelty,) = table[table["benchmark"] == NOVELTY].itertuples()
    assert novelty.samples == 2 and novelty.minimum < novelty.maximum


@pytest.mark.slow
def test_a_git_repository_runs_on_the_same_lock(demo):
    demo.sweep("0.2", "--rounds", 1)
    demo.index.publish("dep", "2.0", "raise ImportError('not the pinned one')", day="2024-03-01")
    demo.project.git("switch", "--create", "topic")
    demo.project.commit(factor=3, files={"demo/user.py": "import dep"})
    demo.configure(repo=str(demo.project.folder), branches=["main"], results_dir=".asv/results")

    assert worse(demo.asv("continuous", "main", "HEAD", *ONCE, status=1)) == [(3, f"{RUN}(1)")]
    assert LockTable(demo.root, "demo").versions == ["0.2"]


def test_a_release_that_cannot_be_built_does_not_stop_a_run(demo):
    demo.project.requires = ["absent"]
    demo.release("0.3")
    output = demo.asv("run", "0.1..0.3", *ONCE, status=2)
    assert "No environment can be made for 0.3" in output
    assert list(bisect_perf.read_history("demo", demo.root)["version"]) == ["0.2"]


def test_a_package_with_no_profile_uses_its_own_benchmarks(demo):
    shutil.rmtree(demo.root / "envs/demo")
    (demo.root / "benchmarks/demo_cost.py").unlink()
    (demo.root / "benchmarks/own.py").write_text("import demo\n\ndef track_cost():\n    return demo.COST\n")
    assert worse(demo.asv("continuous", "0.1", "0.2", status=1)) == [(4, "own.track_cost")]


def test_an_existing_environment_needs_no_index(demo):
    (demo.project.folder / "demo-9.dist-info").mkdir()
    (demo.project.folder / "demo-9.dist-info/METADATA").write_text("Name: demo\nVersion: 9\n")
    demo.asv("run", "-E", f"existing:{sys.executable}", *ONCE, ASV_PYTHONPATH=str(demo.project.folder))
    assert (demo.calls(), demo.index.requests) == ([("9", "1")], [])


def test_check_passes_and_a_wrong_tier_is_named(demo):
    assert "No problems found" in demo.asv("check")
    assert "must be one of core, quick, full" in demo.asv("run", status=1, BISECT_PERF_TIER="all")


def test_releases_read_like_a_git_branch(index):
    for version in ("1.0", "1.2", "1.10", "2.0rc1"):
        index.publish("demo", version, "")
    repo = Releases("pypi:Demo", "")

    def versions(text):
        return [repo.get_name_from_hash(hash) for hash in repo.get_hashes_from_range(text)]

    assert versions("1.0..1.10") == versions("1.0..") == ["1.10", "1.2"]
    assert versions("1.2^!") == versions("1.2") == versions("HEAD^") == ["1.2"]
    with pytest.raises(NoSuchNameError):
        repo.get_hash_from_name("1.0^")
    with pytest.raises(UserError, match=r"demo has no release 7\.0"):
        versions("1.0..7.0")


def test_each_tracked_package_has_a_config_with_folders_of_its_own():
    configs = [json.loads(path.read_text()) for path in REPOSITORY.glob("asv*.conf.json")]
    assert sorted(config["repo"] for config in configs) == [f"pypi:{name}" for name in sorted(profiles())]
    for config in configs:
        assert {Path(config[key]).name for key in ("results_dir", "env_dir", "html_dir")} == {config["project"]}
