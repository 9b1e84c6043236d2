"""Only the revision is measured: no process writes to the user's files or warms another, and edited inputs count."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bisect_perf.measure.inputs import state_of

LARGE = 2**24


@pytest.fixture
def home(tmp_path, index, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home/.cache/models").mkdir(parents=True)
    (tmp_path / "home/.cache/models/weights").write_text("downloaded")
    return tmp_path / "home"


def snapshot(*folders):
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in folder.rglob("*")}


WRITES = """
import os, pathlib, shutil, sqlite3, subprocess, sys, tempfile
assert open(os.path.expanduser("~/.cache/models/weights")).read() == "downloaded"
for folder in ("out", "crowded", os.path.expanduser("~/.cache/models"), tempfile.gettempdir(), {absolute!r}):
    assert not os.path.exists(folder + "/warm")
    os.makedirs(folder + "/warm/deep")
    pathlib.Path(folder, "warm/deep/table").write_text("made")
    pathlib.Path(folder, "warm/deep/table").write_text("made again")
    assert os.path.getsize(folder + "/warm/deep/table") == 10
weights = os.path.expanduser("~/.cache/models/weights")
for name in ("small.txt", "large.bin", "crowded/0", weights, {absolute!r} + "/kept"):
    size = len(open(name, "rb").read())
    with open(name, "a") as file:
        file.write("more")
    assert len(open(name, "rb").read()) == size + 4
os.system("echo clobbered > out/kept")
subprocess.check_call([sys.executable, "-c", "open('crowded/1', 'w').write('clobbered')"])
os.replace("crowded/2", "crowded/3")
shutil.rmtree("crowded/inner")
sqlite3.connect("crowded/data.sqlite").execute("CREATE TABLE made (x)")
os.chdir("other_crowded")
os.remove("0")
"""


def test_nothing_of_the_users_is_written_to_and_no_run_warms_the_next(process, home):
    for name in ("out/kept", "small.txt", "crowded/inner/deep/file"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("mine")
    Path("other_crowded").mkdir()
    for number in range(500):  # Too many to copy.
        for folder in ("crowded", "other_crowded"):
            Path(folder, str(number)).write_text("mine")
    Path("large.bin").write_bytes(bytes(LARGE))
    with closing(sqlite3.connect("crowded/data.sqlite")) as database:
        database.execute("CREATE TABLE mine (x)")
    Path("use.py").write_text(script := WRITES.format(absolute=str(Path("out").resolve()) + "/../crowded/inner"))
    Path("crowded/inner/kept").write_text("mine")
    before = snapshot(Path.cwd(), home / ".cache")
    for _ in range(2):
        assert not process(script)["wall"].survived
        assert snapshot(Path.cwd(), home / ".cache") == before


def test_a_large_input_is_not_copied_and_no_hidden_file_of_the_home_is(process, home):
    Path("large.bin").write_bytes(bytes(LARGE))
    (home / ".netrc").write_text("secret")
    same = "assert os.path.samefile(os.path.expanduser({!r}), {!r})\n"
    checks = same.format("large.bin", os.path.abspath("large.bin")) + same.format("~/.netrc", str(home / ".netrc"))
    assert "wall" in process(f"import os\nopen('large.bin', 'rb').read(9)\n{checks}")


def test_a_cache_that_the_package_keeps_at_a_fixed_path_is_removed(process, tmp_path):
    source = f"import os\ndef table():\n    os.mkdir({str(tmp_path / 'table')!r})\n    open(__file__ + '.cache', 'x')\n"
    for _ in range(2):
        process("import demo\ndemo.table()\n", source)
    assert not (tmp_path / "table").exists()


def test_a_copy_of_the_package_is_never_measured_in_place_of_the_revision(process, tmp_path):
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/demo.py").write_text("")
    with pytest.raises(AssertionError, match="imported in place of the revision"):
        process(f"import sys\nsys.path.insert(0, {str(tmp_path / 'copy')!r})\nimport demo\n")


def test_a_file_that_the_script_itself_writes_elsewhere_is_named(process, tmp_path):
    sample = process(f"import demo\nopen({str(tmp_path / 'log')!r}, 'a').write('ran')\n")["wall"]
    assert (tmp_path / "log").read_text() == "ran"
    assert str(tmp_path / "log") in sample.note


def test_whatever_a_process_read_is_an_input_and_nothing_else_is(process, home, tmp_path, monkeypatch):
    (tmp_path / "library").mkdir()
    files = [Path("a.csv"), tmp_path / "far.txt", home / ".cache/models/weights", tmp_path / "library/helper.py"]
    files.append(Path("by_cat.txt"))
    for path in (*files, Path("unread.txt")):
        path.write_text("1")
    script = (
        f"import demo, glob, os, sys\nsys.path.append({str(tmp_path / 'library')!r})\nimport helper\n"
        f"for name in [*glob.glob('*.csv'), {str(files[1])!r}, os.path.expanduser('~/.cache/models/weights')]:\n"
        "    open(name).read()\nos.system('cat by_*')\n"
    )
    inputs = process(script, "import os\nos.environ.get('DEMO_' + 'BACKEND')\n")["wall"].inputs
    states = [state_of(inputs)]
    Path("unread.txt").write_text("2")
    monkeypatch.setenv("UNREAD", "2")
    assert state_of(inputs) == states[0]
    for path in (*files, Path("new.csv")):
        path.write_text("22")
        states.append(state_of(inputs))
    monkeypatch.setenv("DEMO_BACKEND", "other")
    assert len({*states, state_of(inputs)}) == len(states) + 1


def test_an_edited_input_never_gets_the_old_verdict(project, run):
    project.commit(factor=3)
    Path("cost.py").write_text(
        "import demo, glob\nprint('took', demo.COST ** int(open(*glob.glob('*.csv')).read()), 's')"
    )
    for size, verdict in (("0", "no-change"), ("1", "found")):
        Path("size.csv").write_text(size)
        assert run("compare", project.folder, "HEAD~", "HEAD", "--script", "cost.py").report["verdict"] == verdict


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


def test_the_wrapped_functions_behave_like_the_plain_ones(process):
    script = """
import io, os, pathlib, pickle, shutil, tempfile
assert pickle.loads(pickle.dumps([open, os.listdir])) == [io.open, os.listdir]
with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile(mode="w") as named:
    with open(file=folder + "/a", mode="w", encoding="utf-8") as file, open(file.fileno(), "w", closefd=False):
        os.symlink("a", folder + "/b")
    shutil.copytree(folder, "copy", symlinks=True)
    assert sorted(os.listdir(path=b"copy")) == [b"a", b"b"] and os.listdir() and os.environb.get(b"HOME")
"""
    assert not process(script)["wall"].survived
