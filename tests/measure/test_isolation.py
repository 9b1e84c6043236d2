"""No process changes the user's files or warms another, with a copy-on-write view and with a real copy."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bisect_perf.errors import InputError
from bisect_perf.measure.isolation import copies
from bisect_perf.system.cache import Cache

only_view = pytest.mark.parametrize("level", ["view"], indirect=True)
only_copy = pytest.mark.parametrize("level", ["copy"], indirect=True)


@pytest.fixture
def home(tmp_path, index, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write({tmp_path / "home/.cache/models/weights": "downloaded"})
    return tmp_path / "home"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def snapshot(*folders):
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in folder.rglob("*")}


WRITES = """
import demo, os, shutil, sqlite3, tempfile
assert open(os.path.expanduser("~/.cache/models/weights")).read() == "downloaded"
for folder in (".", "out", "linked", tempfile.gettempdir()):
    os.makedirs(folder + "/warm/deep")
    open(folder + "/warm/deep/table", "x").write("made")
for name in ("small.txt", "out/kept", "linked/kept", "link.txt", "inner/kept"):
    assert open(name).read() == "mine", name
assert os.system("for name in small.txt out/kept linked/kept link.txt inner/kept; do echo lost > $name; done") == 0
os.replace("old/a", "old/b")
shutil.rmtree("tree")
os.chmod("out", 0o500)
sqlite3.connect("data.sqlite").execute("CREATE TABLE made (x)")
"""


def test_nothing_of_the_users_is_written_to_and_no_run_warms_the_next(process, home, level, tmp_path):
    far = tmp_path / "far"
    write(dict.fromkeys(("small.txt", "out/kept", "old/a", "old/b", "tree/a/b", far / "a/kept", far / "b"), "mine"))
    for name, target in {"linked": far / "a", "link.txt": far / "b", "inner": Path("out").resolve()}.items():
        Path(name).symlink_to(target)
    with closing(sqlite3.connect("data.sqlite")) as database:
        database.execute("CREATE TABLE mine (x)")
    Path("use.py").write_text(WRITES)
    before = snapshot(Path.cwd(), far, home / ".cache")
    ran = process(WRITES)  # The inspection comes first, so the timed run would meet what it left.
    assert (ran["wall"].swallowed, ran.doubts) == ((), ())
    assert snapshot(Path.cwd(), far, home / ".cache") == before


@pytest.mark.parametrize("where", ["top", "subfolder", "worktree"])
def test_git_reaches_no_real_branch(process, project, level, where, monkeypatch, tmp_path):
    project.git("worktree", "add", "-q", tmp_path / "worktree")
    folders = {"top": project.folder, "subfolder": project.folder / "demo", "worktree": tmp_path / "worktree"}
    monkeypatch.chdir(folders[where])
    before = project.git("log", "--all", "--format=%H")
    commit = "git -c user.name=T -c user.email=t@example.org commit -q --allow-empty -m Bump"
    sample = process(f"import demo, os\nos.system({commit!r})\n")["wall"]
    assert project.git("log", "--all", "--format=%H") == before
    assert not sample.swallowed or (level, where) in {("copy", "subfolder"), ("copy", "worktree")}


@only_view
def test_a_view_covers_absolute_paths_and_the_home(process, home, level):
    write({"cache/result": "mine"})
    script = (
        f"import demo, os, shutil\nshutil.rmtree({os.path.abspath('cache')!r})\nassert not os.path.exists('cache')\n"
        f"assert os.getuid() == {os.getuid()}\nos.system('echo lost > ~/.cache/models/weights; mkdir ~/.cache/new')\n"
    )
    ran = process(script)
    assert (ran["wall"].swallowed, ran.doubts) == ((), ())
    assert Path("cache/result").read_text() == "mine"
    assert [path.read_text() for path in (home / ".cache").glob("*/*")] == ["downloaded"]


@only_view
def test_a_file_that_a_view_must_copy_is_copied_before_the_clock_starts(process, level, tmp_path):
    write({"data.bin": "mine"})
    log = f"print(os.stat('data.bin').st_ctime_ns, file=open({str(tmp_path / 'log')!r}, 'a'))"
    process(f"import demo, os\n{log}\nopen('data.bin', 'r+').close()\n")
    first, *_, timed = map(int, (tmp_path / "log").read_text().split())
    assert first == Path("data.bin").stat().st_ctime_ns < timed


@only_view
def test_what_a_view_cannot_do_is_done_in_a_copy(process, level):
    write({"folder/file": "mine"})
    assert "wall" in process("import demo, os\nos.rename('folder', 'renamed')\n")
    assert Path("folder/file").exists()


@only_copy
def test_without_a_view_a_change_by_an_absolute_path_is_refused_first(process, level):
    write({"cache/result": "mine"})
    with pytest.raises(InputError, match="cache by a path that leads out"):
        process(f"import demo, shutil\nshutil.rmtree({os.path.abspath('cache')!r})\n")
    assert Path("cache/result").exists()


@only_copy
@pytest.mark.parametrize("make", ["open(table, 'w').close()", "os.system(f'touch {table}')"])
def test_without_a_view_state_in_the_home_is_announced_and_forbids_no_change(project, run, home, level, make):
    project.commit()
    cached = f"import os\ntable = os.path.expanduser('~/.cache/table')\nif not os.path.exists(table):\n    {make}\n"
    Path("cost.py").write_text(cached + Path("cost.py").read_text())
    outcome = run("compare", project.folder, "HEAD~", "HEAD", "--script", "cost.py")
    assert outcome.err.index("no copy-on-write view of your home") < outcome.err.index("trying")
    assert outcome.report["verdict"] == "inconclusive"
    assert any(str(home / ".cache/table") in warning for warning in outcome.report["warnings"])


def test_a_cache_elsewhere_is_state_and_a_log_is_not(process, level, tmp_path):
    source = f"import os\ndef table():\n    if not os.path.exists(path := {str(tmp_path / 'table')!r}):\n"
    source += "        open(path, 'w').close()\n"
    logs = "".join(f"open({str(tmp_path / mode)!r}, {mode!r}).write('ran')\n" for mode in "wa")
    assert process(f"import demo\n{logs}", source).doubts == ()
    (doubt,) = process(f"import demo\n{logs}demo.table()\n", source).doubts
    assert f"leaves {tmp_path / 'table'} for the next" in doubt
    assert (tmp_path / "table").exists()


def test_python_is_stopped_before_it_moves_a_file_in(process, level, tmp_path):
    write({(source := tmp_path / "downloads/a.csv"): "the only copy"})
    with pytest.raises(InputError, match=r"moves .*a\.csv"):
        process(f"import demo, shutil\nshutil.move({str(source)!r}, '.')\n")
    assert source.read_text() == "the only copy"


def test_a_file_that_a_shell_moves_in_arrives_and_one_that_it_copies_does_not(process, level, tmp_path):
    write({tmp_path / "downloads/moved.csv": "the only copy", tmp_path / "downloads/copied.csv": "other"})
    for path in (tmp_path / "downloads").iterdir():
        os.utime(path, (1e9, 1e9))
    shell = f"mkdir -p data; cp -p {tmp_path}/downloads/copied.csv data; mv {tmp_path}/downloads/moved.csv data; true"
    process(f"import demo, os\nos.system({shell!r})\nassert open('data/moved.csv').read()\n")
    assert {path.name: path.read_text() for path in Path("data").iterdir()} == {"moved.csv": "the only copy"}
    assert not list(Cache().folder("kept").rglob("*.csv"))


def test_a_file_that_a_shell_moves_in_and_edits_is_kept_and_an_output_is_not(process, level, tmp_path):
    write({tmp_path / "data.csv": "the only copy"})
    process(f"import demo, os\nos.system('mv {tmp_path}/data.csv .; echo ! >> data.csv; echo 1 > out.csv')\n")
    assert [path.read_text() for path in Cache().folder("kept").rglob("*.csv")] == ["the only copy!\n"]


def test_a_moved_file_replaces_none_of_the_users_and_outlives_pruning(process, level, tmp_path):
    write({tmp_path / "new.csv": "the only copy", "data.csv": "mine"})
    os.utime(tmp_path / "new.csv", (1e9, 1e9))
    process(f"import demo, os\nos.system('mv {tmp_path}/new.csv data.csv; true')\n")
    kept = Cache(tmp_path / "small")
    os.rename(Cache().folder("kept"), kept.folder("kept"))
    kept.prune(0)
    assert [path.read_text() for path in (Path("data.csv"), *kept.root.rglob("*.csv"))] == ["mine", "the only copy"]


@only_copy
def test_a_folder_that_is_too_large_is_refused_until_its_bulk_is_shared(process, level, monkeypatch):
    monkeypatch.setattr(copies, "_MOST_BYTES", 1000)
    write({"data/large": "x" * 2000, ".venv/pyvenv.cfg": "x" * 5000})
    with pytest.raises(InputError, match="largest parts are data ") as refusal:
        process("import demo\n")
    assert f"--share {Path('data').resolve()}" in refusal.value.hint
    assert "wall" in process("import demo\nopen('data/large').read()\n", share=(Path("data"),))


def test_what_is_shared_is_used_in_place(process, level):
    write({"out/log": ""})
    process("import demo\nopen('out/log', 'a').write('ran')\n", share=(Path("out"),))
    assert "ran" in Path("out/log").read_text()
    for wrong in (".", "absent"):
        with pytest.raises(InputError, match="share"):
            process("import demo\n", share=(Path(wrong),))


def test_a_checkout_and_a_virtual_environment_in_the_folder_give_way_to_the_revision(process, level):
    write({"demo/__init__.py": "raise SystemExit(1)", ".venv/pyvenv.cfg": "", ".venv/bin/activate": "exit 1"})
    script = "import subprocess\nsubprocess.check_call('. .venv/bin/activate; python -c \"import demo\"', shell=True)"
    assert process(script).doubts == ()


def test_a_reproducer_that_runs_no_code_of_the_revision_earns_no_all_clear(project, run):
    project.commit(factor=3)
    Path("other.py").write_text("print('took 1.000 s')")
    report = run("compare", project.folder, "HEAD~", "HEAD", "--script", "other.py").report
    assert report["verdict"] == "inconclusive"
    assert any("No code of demo was seen to run" in warning for warning in report["warnings"])


def test_a_copy_of_the_package_is_never_measured_in_place_of_the_revision(process, tmp_path):
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/demo.py").write_text("")
    with pytest.raises(AssertionError, match="imported in place of the revision"):
        process(f"import sys\nsys.path.insert(0, {str(tmp_path / 'copy')!r})\nimport demo\n")


def test_a_failure_is_tried_again_by_the_next_command(project, run, tmp_path):
    project.commit(factor=3)
    Path("cost.py").write_text(f"import os\nos.stat({str(tmp_path / 'mended')!r})\n{Path('cost.py').read_text()}")
    command = ("compare", project.folder, "HEAD~", "HEAD", "--script", "cost.py", "--python", "3.11")
    assert "FileNotFoundError" in run(*command).err
    (tmp_path / "mended").touch()
    assert run(*command).status == 1


def test_commands_and_python_on_the_path_are_the_revisions_own(index, run, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/demo-cli").write_text("#!/bin/sh\necho 'took 5 s'\n")
    (tmp_path / "bin/demo-cli").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    index.publish("demo", "0.5", "")
    for cost in (1, 3):
        sources = {
            "demo.py": f"def main(): print('took {cost} s')",
            "entry_points.txt": "[console_scripts]\ndemo-cli=demo:main",
        }
        index.publish("demo", f"{cost}.0", sources)
    Path("use.py").write_text(
        "import subprocess\nsubprocess.check_call('python -c \"import demo\" && demo-cli', shell=True)"
    )
    (culprit,) = run("compare", "demo", "1.0", "3.0", "--script", "use.py").report["culprits"]
    assert culprit["changes"][0]["ratio"] == pytest.approx(3)
    outcome = run("compare", "demo", "0.5", "3.0", "--script", "use.py")
    assert (outcome.status, "exit status 127" in outcome.err) == (3, True)


def test_plots_never_open_a_window(process, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    assert "wall" in process("import os\nassert os.environ['MPLBACKEND'] == 'Agg'\n")


def test_nothing_is_wrapped_or_traced_in_a_timed_process(process, tmp_path):
    script = f"""
import builtins, demo, os, sys, types
try:
    pass
except Exception:
    pass
functions = (builtins.open, os.open, os.waitpid, os.putenv, sys.stdout.write)
is_plain = all(isinstance(each, types.BuiltinFunctionType) for each in functions) and not sys.gettrace()
print(is_plain, "bisect_perf_probe.checks" in sys.modules, file=open({str(tmp_path / "log")!r}, "a"))
"""
    process(script)
    first, *_, timed = (tmp_path / "log").read_text().splitlines()
    assert (first, timed) == ("False True", "True False")
