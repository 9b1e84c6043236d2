import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from bisect_perf.errors import BuildError, InputError, UnreachableError
from bisect_perf.history import git
from bisect_perf.history.git import GitError, Repository
from bisect_perf.history.index import Index
from bisect_perf.history.package import Package, Packages
from bisect_perf.history.settings import IndexSettings
from bisect_perf.history.worktree import worktree_revision
from bisect_perf.system.cache import Cache
from projects import Project

UNKNOWN = "1" * 40


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "demo")


@pytest.fixture
def repository(project):
    return Repository(str(project.folder), Cache())


@pytest.fixture
def remote(tmp_path, monkeypatch):
    """Gives a URL that git reaches by running a shell script in place of ssh."""

    def remote(script, url="ssh://example.invalid/demo"):
        (tmp_path / "ssh").write_text(script)
        monkeypatch.setenv("GIT_SSH_COMMAND", f"sh {tmp_path / 'ssh'}")
        monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
        return url

    return remote


def lose(project, name):
    sha = project.git("rev-parse", name)
    (project.folder / ".git/objects" / sha[:2] / sha[2:]).unlink()


def test_a_real_no_is_an_empty_answer(project, repository):
    project.git("checkout", "--quiet", "--orphan", "unrelated")
    unrelated = project.commit()
    for ref in ("nothing", UNKNOWN, "HEAD~9", "HEAD^{tree}", "main@{upstream}", "HEAD@{99}", "--all"):
        assert repository.resolve(ref) is None
    assert repository.read(project.first, "absent.py") == repository.read(project.first, "demo") == ""
    assert repository.merge_base(project.first, unrelated) is None
    assert repository.path(project.first, unrelated) == []
    assert set(repository.oldest_first([unrelated, project.first])) == {unrelated, project.first}
    assert (repository.origin, repository.tags(), repository.tags_by_commit()) == ("", [], {})


QUESTIONS = {
    "resolve": lambda repository, commit: repository.resolve(commit),
    "origin": lambda repository, commit: repository.origin,
    "refs": lambda repository, commit: repository.refs(),
    "tags": lambda repository, commit: repository.tags(containing=commit),
    "tags_by_commit": lambda repository, commit: repository.tags_by_commit(),
    "commit": lambda repository, commit: repository.commit(commit),
    "read": lambda repository, commit: repository.read(commit, "backend.py"),
    "since": lambda repository, commit: repository.since(commit, "HEAD"),
    "path": lambda repository, commit: repository.path(commit, "HEAD"),
    "oldest_first": lambda repository, commit: repository.oldest_first([commit, "HEAD"]),
    "latest": lambda repository, commit: repository.latest(1, None),
    "changed_files": lambda repository, commit: repository.changed_files([commit, commit]),
}


def test_every_question_raises_once_the_repository_is_gone(project, repository):
    shutil.rmtree(project.folder)
    for ask in QUESTIONS.values():
        with pytest.raises(GitError, match=r"git [\w-]+ failed in .*demo.*No such file") as caught:
            ask(repository, project.first)
        assert caught.value.hint


def test_an_unknown_commit_is_a_failure_and_not_an_empty_history(repository):
    for name in ("tags", "commit", "read", "since", "path", "oldest_first"):
        with pytest.raises(GitError):
            QUESTIONS[name](repository, UNKNOWN)


def test_a_lost_file_cannot_be_read_but_its_commit_is_checked_out(project, repository, tmp_path):
    commit = project.commit(files={"big.bin": "big"})
    lose(project, "HEAD:big.bin")
    with pytest.raises(GitError):
        repository.read(commit, "big.bin")
    repository.check_out(commit, tmp_path / "out")
    assert sorted(os.listdir(tmp_path / "out")) == [".git", "backend.py", "demo", "pyproject.toml"]


def test_a_commit_with_a_lost_tree_cannot_be_built(project, repository, tmp_path):
    project.commit()
    lose(project, f"{project.first}^{{tree}}")
    with pytest.raises(BuildError, match="cannot be checked out"):
        repository.check_out(project.first, tmp_path / "out")


def test_commits_are_ordered_and_labelled(project, repository):
    commits = [project.first, *project.commits(3)]
    project.git("tag", "plain", commits[1])
    project.git("tag", "-m", "Release", "annotated", commits[2])
    assert repository.oldest_first([commits[i] for i in (2, 0, 3, 1)]) == commits
    assert repository.oldest_first([commits[3], commits[1]]) == [commits[1], commits[3]]
    assert repository.tags_by_commit() == {commits[1]: "plain", commits[2]: "annotated"}
    assert repository.tags(containing=commits[2]) == ["annotated"]
    assert repository.tags(merged_into=commits[1]) == ["plain"]


def test_the_variables_of_a_hook_are_not_inherited(project, tmp_path, monkeypatch):
    other = Project(tmp_path / "other", name="other")
    monkeypatch.setenv("GIT_DIR", str(other.folder / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "their-index"))
    repository = Repository(str(project.folder), Cache())
    repository.check_out(project.first, tmp_path / "out")
    assert repository.resolve("HEAD") == project.first
    assert not (tmp_path / "their-index").exists()


def test_without_git_the_module_imports_and_says_so():
    code = "from bisect_perf.history.git import *; Repository('.', Cache())"
    done = subprocess.run([sys.executable, "-c", code], env={**os.environ, "PATH": ""}, capture_output=True, text=True)
    assert done.stderr.endswith("UnreachableError: git is not installed.\n")


def test_a_folder_that_is_no_repository_is_an_input_error():
    with pytest.raises(InputError, match="is not a git repository"):
        Repository("./absent", Cache())


def test_a_remote_is_copied_and_the_copy_serves_while_it_is_down(project, remote):
    url = remote(f"exec git upload-pack {project.folder}")
    assert Repository(url, Cache()).resolve("HEAD") == project.first
    assert Repository(remote("exit 1"), Cache()).resolve("HEAD") == project.first


def test_a_stale_copy_says_why_and_which_refs_may_have_moved(project, remote):
    project.git("tag", "-a", "-m", "One", "v1", project.commit())
    project.git("branch", "beef")
    moving, fixed = ("HEAD", "main~1", "beef", ":/Start", "absent"), ("v1", "v1^", project.first, project.first[:9])
    fresh = Repository(remote(f"exec git upload-pack {project.folder}"), Cache())
    assert (fresh.stale, fresh.may_have_moved("main")) == (None, False)
    stale = Repository(remote("echo Permission denied >&2; exit 1"), Cache())
    assert stale.stale == "Permission denied"
    assert tuple(filter(stale.may_have_moved, moving + fixed)) == moving


def test_a_safe_directory_of_another_owner_is_checked_out(project, tmp_path, monkeypatch):
    (tmp_path / "config").write_text("")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(InputError):
        Repository(str(project.folder), Cache())
    # Git now takes our own clone for another's too.
    safe = (project.folder, tmp_path / "checkout")
    (tmp_path / "config").write_text("[safe]\n" + "".join(f"directory = {folder}\n" for folder in safe))
    assert Repository(str(project.folder), Cache()).check_out(project.first, tmp_path / "checkout") == []


def test_a_failure_shows_no_credentials(remote, repository):
    with pytest.raises(UnreachableError, match=r"Cannot reach ssh://me@example\.invalid/demo") as caught:
        Repository(remote("exit 1", "ssh://me:hunter2@example.invalid/demo"), Cache())
    assert "hunter2" not in str(caught.value)
    with pytest.raises(GitError, match=r"example\.invalid") as caught:
        repository.blobs("ssh://me:hunter2@example.invalid/demo")
    assert "hunter2" not in str(caught.value)


def test_a_silent_remote_is_given_up_and_leaves_no_process(remote, monkeypatch):
    monkeypatch.setattr(git, "_ANSWER_SECONDS", 1)
    with pytest.raises(UnreachableError, match="no answer"):
        Repository(remote("echo $$ > pid; exec sleep 60"), Cache())
    pid = int(Path("pid").read_text())
    left = [p for p in psutil.process_iter(["status"]) if p.pid == pid and p.info["status"] != psutil.STATUS_ZOMBIE]
    assert not psutil.wait_procs(left, timeout=5)[1]


def test_the_working_tree_is_a_commit_only_while_it_is_in_use(project):
    package = Package("demo", Cache(), None, str(project.folder))
    (project.folder / "new.py").write_text("NEW = 1\n")
    with worktree_revision(package, Cache()) as revision:
        assert package.history().read(revision.commit, "new.py") == "NEW = 1\n"
    assert package.history().resolve(revision.commit) is None
    assert package.history().resolve("HEAD") == project.first


def test_a_package_is_from_the_index_unless_one_was_added():
    index = Index(IndexSettings(None), Cache())
    packages = Packages(Cache(), index)
    assert packages.get("demo") is packages.get("demo")
    assert packages.get("demo").index is index
    packages.add(local := Package("demo", Cache(), None, "."))
    assert packages.get("demo") is local
