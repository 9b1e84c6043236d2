"""A checkout is complete, or it is an error."""

import hashlib
import json
import runpy
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import InputError, UnreachableError
from bisect_perf.history import git
from bisect_perf.history.checkout import Checkouts, submodule_url
from bisect_perf.history.git import CutOffError, IncompleteError, MissingFile, Repository
from bisect_perf.history.missing_files import MissingFiles
from bisect_perf.history.package import Package
from bisect_perf.history.tags import commit_by_content
from bisect_perf.history.wheel import Wheel
from bisect_perf.history.worktree import worktree_revision
from bisect_perf.model import Revision, digest
from bisect_perf.system.cache import Cache
from projects import BACKEND, Project

LOCAL = ("-c", "protocol.file.allow=always")


@pytest.fixture
def origin(tmp_path):
    return Project(tmp_path / "server/demo")


def clone(origin, *options):
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git(*LOCAL, "clone", "--quiet", *options, origin.folder.as_uri(), folder := Path("clone").resolve())
    return folder


def state(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def check_out(repository, commit):
    """The folder, and the paths that it lacks."""
    shutil.rmtree(folder := Path("out").resolve(), ignore_errors=True)
    return folder, [missing_file.path for missing_file in Checkouts(Cache()).make(repository, commit, folder)]


def lose(project, name):
    sha = project.git("rev-parse", name)
    (project.folder / ".git/objects" / sha[:2] / sha[2:]).unlink()


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_is_completed_and_left_alone(origin, kind):
    commits = [origin.commit(files={"demo/fast.py": str(number)}) for number in range(3)]
    folder = clone(origin, f"--filter={kind}")
    before, repository = state(folder), Repository(str(folder), Cache())
    assert repository.resolve("1" * 40) is None
    assert repository.changed_files(commits[:2]) == [["demo/fast.py", "demo/part3.py"]]
    assert repository.read(commits[1], "demo/fast.py") == "1"
    out, missing_files = check_out(repository, commits[0])
    assert ((out / "demo/fast.py").read_text(), missing_files) == ("0", [])
    assert state(folder) == before
    shutil.rmtree(origin.folder)
    assert check_out(Repository(str(folder), Cache()), commits[0])[1] == []


def test_a_partial_clone_lacks_only_what_its_remote_lacks_too(origin):
    old = origin.commit(files={"demo/fast.py": "old", "docs/big.gif": "big"})
    older = origin.commit(files={"demo/fast.py": "other"})
    origin.commit(files={"demo/fast.py": "new", "docs/big.gif": None})
    repository = Repository(str(clone(origin, "--filter=blob:none")), Cache())
    lose(origin, f"{old}:docs/big.gif")
    assert check_out(repository, old)[1] == ["docs/big.gif"]
    shutil.rmtree(origin.folder)
    # This error ends the command, where a commit's own failure would be skipped.
    assert {missing_file.error for missing_file in repository.check_out(older, Path("next").resolve())} == {
        UnreachableError
    }
    with pytest.raises(UnreachableError, match="partial clone"):
        repository.read(older, "demo/fast.py")


def test_a_shallow_clone_serves_as_far_as_it_reaches(origin):
    origin.git("checkout", "--quiet", "-b", "side")
    *_, boundary, side = origin.commits(3)
    origin.git("checkout", "--quiet", "main")
    main, merge = origin.commit(), origin.merge("side")
    package = Package("demo", Cache(), None, str(clone(origin, "--depth=3")))
    repository = package.history()
    assert repository.path(origin.first, merge) == [origin.first, main, merge]
    assert not repository.is_cut_off(origin.first, main)
    with pytest.raises(CutOffError) as caught:
        repository.path(main, side)
    assert "--unshallow" in caught.value.hint
    with pytest.raises(InputError) as caught:
        package.revision("HEAD~9")
    assert "fetch-depth" in caught.value.hint
    sources = [repository.read(boundary, name).encode() for name in repository.blobs(boundary)]
    assert commit_by_content(repository, [*sources, b"changed since the release"], None) != boundary


def test_submodules_come_from_the_origin_or_from_the_clone_and_count_in_the_working_tree(origin):
    _, outer = (Project(origin.folder.with_name(name), name) for name in ("inner", "outer"))
    outer.git(*LOCAL, "submodule", "--quiet", "add", "../inner", "nested")
    outer.commit()
    origin.git(*LOCAL, "submodule", "--quiet", "add", "../outer", "demo/lib")
    commit, file = origin.commit(), "demo/lib/nested/inner/part1.py"
    package = Package("demo", Cache(), None, str(folder := clone(origin)))
    with worktree_revision(package, Cache()) as revision:
        out, missing_files = check_out(package.history(), revision.commit)
    assert (missing_files, (out / file).exists()) == ([], True)

    origin.git("-C", folder, *LOCAL, "submodule", "--quiet", "update", "--init", "--recursive")
    shutil.rmtree(origin.folder.parent)
    (folder / file).write_text("edited")
    before = state(folder)
    assert (check_out(package.history(), commit)[0] / file).read_text() == "FACTOR = 1\n"
    with worktree_revision(package, Cache()) as revision:
        assert (check_out(package.history(), revision.commit)[0] / file).read_text() == "edited"
    assert state(folder) == before

    shutil.rmtree(folder / "demo/lib")  # As after a commit that removes the submodule.
    assert check_out(package.history(), commit)[1] == []
    shutil.rmtree(folder / ".git/modules")
    assert check_out(package.history(), commit)[1] == ["demo/lib"]


def test_a_bare_repository_needs_no_settings(origin):
    ((folder := clone(origin, "--bare")) / "config").unlink()
    assert check_out(Repository(str(folder), Cache()), origin.first)[1] == []


def test_relative_urls():
    assert submodule_url("../b.git", "https://example.org/me/a.git/") == "https://example.org/me/b.git"
    assert submodule_url("../../you/b", "git@example.org:me/a") == "git@example.org:you/b"
    assert submodule_url("./b", "/srv/a") == "/srv/a/b"


def test_the_working_tree_keeps_what_a_sparse_checkout_skips(origin):
    origin.git("sparse-checkout", "set", "docs")
    package = Package("demo", Cache(), None, str(origin.folder))
    with worktree_revision(package, Cache()) as revision:
        assert package.history().blobs(revision.commit) == package.history().blobs("HEAD")


def commit_large_file(origin, content=b"weights"):
    """The commit, and where the file lies in the LFS store."""
    oid = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
    commit = origin.commit(files={".gitattributes": "*.bin filter=lfs\n", "demo/big.bin": pointer})
    (stored := origin.folder / ".git/lfs/objects" / oid[:2] / oid[2:4] / oid).parent.mkdir(parents=True)
    stored.write_bytes(content)
    return commit, stored


def test_a_large_file_comes_from_the_store_or_is_a_missing_file(origin):
    commit, stored = commit_large_file(origin)
    for folder in (origin.folder, clone(origin, "--no-checkout")):
        repository = Repository(str(folder), Cache())
        assert (check_out(repository, commit)[0] / "demo/big.bin").read_text() == "weights"
    stored.unlink()
    assert check_out(repository, commit)[1] == ["demo/big.bin"]


class LargeFiles(BaseHTTPRequestHandler):
    """An LFS server with one file, for those who send the header that actions/checkout leaves in a clone."""

    def answer(self, body):
        self.send_response(200 if self.headers["Authorization"] == "basic secret" else 403)
        self.send_header("Content-Type", "application/vnd.git-lfs+json")
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        (asked,) = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["objects"]
        actions = {"download": {"href": f"http://{self.headers['Host']}/file"}}
        self.answer(json.dumps({"objects": [{**asked, "actions": actions}]}).encode())

    def do_GET(self):
        self.answer(b"weights")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_large_file_comes_from_the_remote(origin):
    commit, stored = commit_large_file(origin)
    stored.unlink()
    with HTTPServer(("127.0.0.1", 0), LargeFiles) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        origin.git("remote", "add", "origin", f"http://127.0.0.1:{server.server_port}/demo.git")
        origin.git("config", "http.extraheader", "Authorization: basic secret")
        before = state(origin.folder)
        out, _ = check_out(Repository(str(origin.folder), Cache()), commit)
        server.shutdown()
    assert (out / "demo/big.bin").read_text() == "weights"
    assert state(origin.folder) == before


@pytest.mark.parametrize(
    ("path", "refusal"),
    [
        ("docs/movie.gif", None),
        ("plots.ipynb", None),
        ("docs/theme/", None),
        ("tools/generate.py", "source or build file"),
        ("data/table.csv", "A build file names it"),
        ("extern/library/", "may need it"),
        ("assets/weights.bin", "would be in the wheel"),
        ("lib/more/constants.npy", "folder that the wheel installs"),
        ("src/demo/constants.npy", "folder that the wheel installs"),
    ],
)
def test_a_missing_file_is_tolerated_only_outside_the_build(path, refusal):
    top = Path.cwd()
    (top / "lib").mkdir()
    (top / "lib/core.py").write_text("X = 1")
    (top / "setup.py").write_text("open('data/table.csv')")
    if path.endswith("/"):
        (top / path).mkdir(parents=True)
    missing_files = MissingFiles([MissingFile(path.rstrip("/"), "it is lost", "Find it.")], top, top)

    def build():
        with missing_files.building():
            files = {f"demo/{file.name}": file.read_text() for file in [*top.glob("lib/*.py"), *top.glob("assets/*")]}
        missing_files.check(Wheel(top / runpy.run_path(str(BACKEND))["write_wheel"](top, "demo", "1", files)))

    if refusal:
        with pytest.raises(IncompleteError, match=refusal):
            build()
    else:
        build()


@pytest.mark.own_cache
def test_no_wheel_of_an_incomplete_or_unchecked_checkout_stays(project):
    revision = Revision("demo", commit=project.commit(files={"demo/table.dat": "table"}))
    tools, python = Toolchain(Cache()), f"3.{sys.version_info.minor}"
    tools.packages.add(Package("demo", tools.cache, None, str(project.folder)))

    def as_released(folder):
        (folder / "commit").mkdir()
        runpy.run_path(str(BACKEND))["write_wheel"](folder / "commit", "demo", "0.1", {"demo/__init__.py": ""})

    Cache().entry("wheels", digest(revision, python, ""), as_released)
    lose(project, "HEAD:demo/table.dat")
    with pytest.raises(IncompleteError, match=r"lacks demo/table\.dat"):
        tools.wheels.of(revision, python)
    assert not list(tools.cache.root.rglob("demo-*.whl"))


@pytest.mark.slow
def test_releases_are_reported_when_no_commit_between_them_is_complete(project, index, run):
    project.commit(files={"demo/lost.py": "LOST = 1\n"})
    project.release("1.0", index)
    project.commits(3)
    project.commit(factor=3)
    project.release("1.1", index)
    lose(project, "HEAD:demo/lost.py")
    outcome = run("demo", "1.0", "1.1", "--repo", project.folder, "--script", "cost.py", "--no-explain")
    assert (outcome.releases, outcome.commits, outcome.report["skipped"]) == ([("demo", "1.1")], [None], [])
    assert "lacks demo/lost.py" in outcome.report["culprits"][0]["notes"][0]


@pytest.mark.slow
def test_a_culprit_beyond_a_shallow_clone_is_not_blamed_on_its_merge(project, run):
    project.git("checkout", "--quiet", "-b", "side")
    project.commit(factor=3)
    project.commits(3)
    project.git("checkout", "--quiet", "main")
    project.commit()
    project.merge("side")
    outcome = run(clone(project, "--depth=3"), project.first, "HEAD", "--script", "cost.py", "--no-explain")
    assert (outcome.status, outcome.report) == (2, None)
    assert "git fetch --unshallow" in outcome.err


@pytest.mark.parametrize(("theirs", "default"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_either_hash_with_explicit_bare_repositories_and_a_broken_copy(tmp_path, monkeypatch, theirs, default):
    monkeypatch.setenv("GIT_DEFAULT_HASH", theirs)
    origin, url = Project(tmp_path / "demo"), "ssh://example.invalid/demo"
    commit = origin.commit(factor=2)
    settings = [("safe.bareRepository", "explicit"), ("ssh.variant", "simple")]
    settings += [("core.sshCommand", f"git upload-pack {origin.folder} #")]
    for name, value in {**git.configured(settings), "GIT_DEFAULT_HASH": default}.items():
        monkeypatch.setenv(name, value)
    origin.git("init", "--bare", Cache().folder("repositories") / digest(url))
    repository = Repository(url, Cache())
    assert commit_by_content(repository, [b"FACTOR = 2\n"], None) == commit
    assert check_out(repository, commit)[1] == []
    package = Package("demo", Cache(), None, str(origin.folder))
    with worktree_revision(package, Cache()) as revision:
        assert check_out(package.history(), revision.commit)[1] == []
