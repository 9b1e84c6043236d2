"""Requirements that do not come from the index, and machines that are not x86-64 Linux."""

import platform
import sys
from pathlib import Path

import pytest
from packaging import tags

from bisect_perf.environments import pythons
from bisect_perf.environments.uv import Uv
from bisect_perf.history.package import Package
from bisect_perf.model import Revision
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.report.progress import Progress
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.placement import place
from projects import Project

USE = "import demo, helper\nprint(f'took {demo.COST * helper.COST:.3f} s')\n"


def with_sibling(project, tmp_path, source, cost):
    """Commits a package `helper` inside the project, and has the project require it from `source`."""
    other = Project(tmp_path / f"made-{cost}" / "helper", "helper")
    names = other.git("ls-files").split()
    files = {f"libs/helper/{name}": (other.folder / name).read_text() for name in names}
    project.requires = ["helper"]
    project.commit(files={**files, "libs/helper/helper/__init__.py": f"COST = {cost}\n"})
    with (project.folder / "pyproject.toml").open("a") as file:
        file.write(f"\n[tool.uv.sources]\nhelper = {source}\n")
    project.git("commit", "-qam", "Take helper from here", "--amend")
    return project.git("rev-parse", "HEAD").strip()


@pytest.mark.parametrize("source", ['{ path = "libs/helper" }', "{ workspace = true }"])
def test_a_sibling_is_built_from_the_repository_and_never_taken_from_the_index(project, index, run, tmp_path, source):
    index.publish("helper", "9.0", "raise SystemExit('a stranger')")
    good, bad = (with_sibling(project, tmp_path, source, cost) for cost in (1, 3))
    Path("use.py").write_text(USE)
    outcome = run(project.folder, good, bad, "--script", "use.py", "--no-reduce", "--no-explain")
    assert [(each["package"], each["commit"]) for each in outcome.report["culprits"]] == [("helper", bad)]
    assert run("compare", project.folder, good, bad, "--script", "use.py", "--no-explain").status == 1
    assert "3.00×" in run("sweep", project.folder, f"{good}..main", "--script", "use.py", "--rounds", 1).out
    assert not [path for path, _ in index.requests if "helper" in path]


def test_a_sibling_outside_the_repository_is_refused(project, index, run, tmp_path):
    index.publish("helper", "9.0", "COST = 1")
    good, bad = (with_sibling(project, tmp_path, '{ path = "../elsewhere" }', cost) for cost in (1, 3))
    Path("use.py").write_text(USE)
    outcome = run(project.folder, good, bad, "--script", "use.py")
    assert (outcome.status, "--with helper==VERSION" in outcome.err) == (3, True)
    assert (
        run(project.folder, good, bad, "--script", "use.py", "--with", "helper==9.0").report["verdict"] == "no-change"
    )


def test_the_python_of_the_day_is_fetched_before_a_newer_one_is_tried(monkeypatch):
    monkeypatch.setattr(pythons, "_installed", lambda: {"3.11": []})
    assert pythons.Pythons(None).ranked("2021-03-01")[:2] == ["3.9", "3.11"]
    assert pythons.Pythons(None).ranked("2024-06-01")[:2] == ["3.11", "3.12"]


MACHINES = {
    "aarch64-manylinux_2_31": (
        "Linux",
        "aarch64",
        [*(f"manylinux_2_{n}_aarch64" for n in range(31, 16, -1)), "manylinux2014_aarch64"],
    ),
    "aarch64-apple-darwin": ("Darwin", "arm64", [*tags.mac_platforms((13, 0), "arm64")]),
}


@pytest.mark.slow
@pytest.mark.parametrize("target", MACHINES)
def test_the_main_job_can_be_locked_on_arm(real_cache, tmp_path, monkeypatch, request, target):
    system, machine, platforms = MACHINES[target]
    usual = Uv.__call__

    def uv(self, *words, **named):
        return usual(self, *words, *(["--python-platform", target] if "compile" in words else []), **named)

    monkeypatch.setattr(Uv, "__call__", uv)
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(tags, "platform_tags", lambda: iter(platforms))
    pythons._tag_ranks.cache_clear()
    request.addfinalizer(pythons._tag_ranks.cache_clear)
    python = "{}.{}".format(*sys.version_info) if sys.version_info < (3, 12) else "3.11"
    tools = open_toolchain(options := Options(cache_dir=tmp_path / "cache", python=python))
    with open_measuring(options, tools, "e3nn-jax", Progress()) as measuring:
        tools.packages.add(package := Package.named("e3nn-jax", tools.cache, tools.index))
        validator = measuring.validator(tools, "e3nn-jax", Progress())
        ends = [Revision("e3nn-jax", version) for version in ("0.17.3", "0.19.2")]
        searched = validator.proposer.propose(ends, package.day(ends[1])).base
        recorded = place("0.19.2", LockTable(tmp_path, "e3nn-jax"), validator, tools.wheels)
    for point in (searched, recorded):
        assert {"jax", "jaxlib", "flax", "dm-haiku"} <= dict(point.pins).keys()
        assert [pin for pin in point.pins if not pythons.installable(tools.index.release(*pin), python)] == []
    assert not (tmp_path / "envs").exists()
