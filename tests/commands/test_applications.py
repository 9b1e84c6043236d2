"""`deps` in an application's repository, and searches of commits that hold a lock."""

import os
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from locking import by_poetry, by_uv, project
from projects import BACKEND, Project, pyproject

WORK = "import dep, shop\nprint(f'took {dep.COST * shop.COST:.4f} s')\n"
COMMAND = ("--no-explain", "--", "python", "-m", "shop")


def uv_lock(dep, other="1.0"):
    shop = project([f"dep=={dep}", f"other=={other}"], "shop", more="[tool.uv]\npackage = true\n")
    return {"uv.lock": by_uv(shop, os.environ["PIP_INDEX_URL"])}


def poetry_lock(poetry, dep):
    return {"poetry.lock": by_poetry(poetry, project([f"dep=={dep}"], "shop"), os.environ["PIP_INDEX_URL"])}


@pytest.fixture(scope="session")
def poetry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("poetry")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    install = ["--python", folder / "bin/python", "install", "--quiet", "--no-compile", "poetry"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder / "bin/poetry"


def requirements(dep):
    return {"requirements.txt": f"-r base.txt\ndep=={dep}\n", "base.txt": "other==1.0\n"}


@pytest.fixture
def shop(tmp_path, index, monkeypatch):
    """Its dependency is slow from 1.2 on, and repaired in 1.4."""
    for minor, cost in enumerate((1, 1, 3, 3, 1)):
        index.publish("dep", f"1.{minor}", f"COST = {cost}")
    for version in ("1.0", "2.0"):
        index.publish("other", version, "")
    index.publish("unlocked", "1.0", "")
    (shop := Project(tmp_path / "shop", "shop")).requires = ["dep", "other", "unlocked"]
    shop.commit(
        files={"shop/uses.py": "import other, unlocked", "shop/work.py": WORK.replace("print", "def run(): print")}
    )
    shop.commit(files={"shop/__main__.py": "import shop.work\nif __name__ == '__main__': shop.work.run()\n"})
    monkeypatch.chdir(shop.folder)

    def relock(files):
        for name, text in files.items():
            Path(name).write_text(text)
        shop.git("add", "--all")
        shop.git("commit", "-m", "Move the pins")
        return shop.git("rev-parse", "HEAD")

    shop.relock = relock
    return shop


def assert_advice_names(tool, lock, run, shop):
    shop.relock(lock("1.0"))
    shop.relock(lock("1.3"))
    outcome = run("deps", "HEAD~1", "HEAD", *COMMAND)
    assert outcome.releases == [("dep", "1.2")], outcome.err
    advice = " ".join(outcome.report["advice"])
    assert f"{tool} 'dep>=1.4'" in advice and "shop=" not in advice and "shop<" not in advice
    assert not [warning for warning in outcome.report["warnings"] if "left out" in warning]


@pytest.mark.parametrize(("lock", "tool"), [(uv_lock, "uv add"), (requirements, "pip install")])
@pytest.mark.slow
def test_the_pin_is_named_and_the_advice_is_to_move_on_with_the_users_tool(run, shop, lock, tool):
    assert_advice_names(tool, lock, run, shop)


@pytest.mark.slow
def test_so_it_is_with_poetry(poetry, run, shop):
    assert_advice_names("poetry add", partial(poetry_lock, poetry), run, shop)


@pytest.mark.slow
def test_an_application_with_no_build_files_is_blamed_for_its_own_code(run, shop):
    shop.git("rm", "pyproject.toml")
    good = shop.relock({"requirements.txt": "dep==1.0\nother==1.0\nunlocked==1.0\n"})
    guilty = shop.relock({"shop/slow.py": "FACTOR = 2\n"})
    shop.relock({"requirements.txt": "dep==1.1\nother==2.0\nunlocked==1.0\n"})
    outcome = run("deps", good, "HEAD:requirements.txt", *COMMAND)
    assert (outcome.commits, outcome.report["culprits"][0]["kind"]) == ([guilty], "commit")
    assert "found in its code, and not in its dependencies." in " ".join(outcome.report["warnings"])


@pytest.mark.slow
def test_code_and_pins_that_are_both_guilty_in_one_commit(run, shop):
    shop.relock(uv_lock("1.1"))
    Path("shop/slow.py").write_text("FACTOR = 2\n")
    both = shop.relock(uv_lock("1.2"))
    outcome = run("deps", "HEAD~1", "HEAD", "--no-advice", *COMMAND)
    assert [(c["package"], c["commit"]) for c in outcome.report["culprits"]] == [("shop", both), ("dep", None)]


@pytest.mark.slow
def test_a_virtual_environment_and_a_pipe_are_ends_and_the_command_repeats(run, shop, tmp_path):
    for name in ("dep", "other", "pip"):
        (info := tmp_path / f"venv/lib/python3.11/site-packages/{name}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    read, write = os.pipe()
    os.write(write, b"dep==1.2\nother==1.0\n")
    os.close(write)
    outcome = run("deps", tmp_path / "venv", f"/dev/fd/{read}", "--no-advice", *COMMAND)
    os.close(read)
    assert outcome.releases == [("dep", "1.2")], outcome.err
    assert run(*shlex.split(outcome.report["command"])[1:]).releases == [("dep", "1.2")]


@pytest.mark.parametrize(
    ("end", "message"), [("nowhere", "no such ref"), ("HEAD~1", "holds none of uv.lock"), ("HEAD:x.txt", "HEAD:x.txt")]
)
def test_a_wrong_end_is_named(run, shop, end, message):
    shop.relock(uv_lock("1.0"))
    outcome = run("deps", end, "HEAD", *COMMAND)
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


@pytest.mark.slow
def test_a_search_of_commits_honours_each_ones_lock(run, shop):
    good = shop.relock(uv_lock("1.0"))
    shop.commits(2)
    Path("shop/harmless.py").write_text("")
    bump = shop.relock(uv_lock("1.3", "2.0"))
    shop.commits(2)
    outcome = run(".", good, "HEAD", "--no-advice", *COMMAND)
    assert outcome.releases == [("dep", "1.2")], outcome.err
    assert outcome.report["culprits"][0]["brought_by"]["commit"] == bump
    assert run("compare", ".", good, "HEAD", *COMMAND[1:]).status == 1


def test_each_commit_reads_its_own_tracked_files(run, shop):
    Path("cost.py").write_text("import shop\nprint('took', open('size.txt').read() + '.000 s')\n")
    good = shop.relock({**uv_lock("1.0"), "size.txt": "1"})
    guilty = shop.relock({"size.txt": "3"})
    shop.commits(2)
    assert run("deps", good, "HEAD", "--script", "cost.py", "--no-explain", "--no-reduce").commits == [guilty]


def test_a_package_from_git_that_was_left_out_forbids_no_change(run, shop):
    for name, commit in (("good.txt", "a" * 40), ("bad.txt", "b" * 40)):
        Path(name).write_text(f"dep==1.{int(name == 'bad.txt')}\nforked @ git+https://example.invalid/f@{commit}\n")
    outcome = run("deps", "good.txt", "bad.txt", *COMMAND)
    assert (outcome.report["verdict"], "forked is left out" in outcome.out) == ("inconclusive", True)


@pytest.mark.slow
def test_a_package_from_git_is_built_at_its_commit_and_its_commits_are_searched(run, shop, tmp_path):
    fork = Project(tmp_path / "fork", "dep")
    fork.commits(2)
    guilty, last = fork.commit(factor=3), fork.commit()
    for name, commit in (("good.txt", fork.first), ("bad.txt", last)):
        Path(name).write_text(f"other==1.0\ndep @ git+{fork.folder.as_uri()}@{commit}\n")
    outcome = run("deps", "good.txt", "bad.txt", *COMMAND)
    assert outcome.commits == [guilty], outcome.err

    Path("good.txt").write_text("other==1.0\ndep==1.0\n")
    outcome = run("deps", "good.txt", "bad.txt", *COMMAND)
    assert f"dep 1.0 → {last[:9]}" in outcome.out and "pin 'dep==1.0'" in outcome.out


@pytest.mark.slow
def test_a_folder_in_the_repository_is_built_as_each_commit_has_it(run, shop):
    Path("libs/dep/dep").mkdir(parents=True)
    build = {"libs/dep/pyproject.toml": pyproject("dep", "1.0"), "libs/dep/backend.py": BACKEND.read_text()}
    good = shop.relock({**build, "libs/dep/dep/__init__.py": "COST = 1", "requirements.txt": "other==1.0\n./libs/dep"})
    guilty = shop.relock({"libs/dep/dep/__init__.py": "COST = 4"})
    shop.relock({"requirements.txt": "other==2.0\n./libs/dep"})
    outcome = run("deps", good, "HEAD", *COMMAND)
    assert [(c["package"], c["commit"]) for c in outcome.report["culprits"]] == [("dep", guilty)], outcome.err
