from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bisect_perf.environments.lockfiles import MAX_LOCK_BYTES, read_lock
from bisect_perf.errors import InputError
from locking import by_uv, project

LOCKS = sorted((Path(__file__).parents[1] / "data" / "locks").iterdir())
LINUX = {"sys_platform": "linux", "python_version": "3.11"}
PINS = {"jax": "0.4.30", "jaxlib": "0.4.30", "numpy": "2.1.2"}
each_lock = pytest.mark.parametrize("lock", LOCKS, ids=lambda lock: lock.stem)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("locks") / "lock"

    def read(content, markers=LINUX):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_lock(path, markers)

    return read


@each_lock
def test_every_format_gives_the_same_pins(lock):
    found = read_lock(lock, LINUX)
    assert found.pins == PINS
    assert found.requires_python == (None if lock.stem == "freeze" else ">=3.9")
    assert any("--with tool==" in str(note) and ", line " in str(note) for note in found.inexact.values())
    assert "secret" not in repr(found)


@each_lock
def test_markers_choose_the_fork_and_the_platform(lock):
    found = read_lock(lock, {"sys_platform": "win32", "python_version": "3.9"})
    assert found.pins == {**PINS, "numpy": "2.0.2", "colorama": "0.4.6"}


@each_lock
@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_files_saved_on_windows(read, lock, encoding):
    assert read(lock.read_text().replace("\n", "\r\n").encode(encoding)).pins == PINS


@pytest.mark.parametrize(
    ("line", "pins", "note"),
    [
        ("Ml_Dtypes == 0.4.0", {"ml-dtypes": "0.4.0"}, None),
        ("b===1.0\nB==1.0.0", {"b": "1.0"}, None),
        ("-e .[test]", {}, None),
        ("b @ file:///build/b_1700000000/work", {}, "--with b==VERSION"),
        ("b @ file:///build/dist/b-1.26.4-cp311-cp311-linux_x86_64.whl#sha256=00", {"b": "1.26.4"}, "stands in"),
        ("b @ git+https://me:secret@example.org/b.git@v1.2.3", {"b": "1.2.3"}, "stands in"),
        ("b @ git+https://me:secret@example.org/b.git@1234567", {}, "--with b==VERSION"),
        ("-e git+https://me:secret@example.org/b.git@1.2#egg=b", {"b": "1.2"}, "stands in"),
        ("https://example.org/b-2.0.tar.gz", {"b": "2.0"}, "stands in"),
        ("git+https://me:secret@example.org/b.git", {}, "--with NAME==VERSION"),
    ],
)
def test_requirement_lines(read, line, pins, note):
    found = read(f"a==1\n{line}\n")
    assert found.pins == {"a": "1", **pins}
    assert [note in text and "line 2" in text for text in map(str, found.inexact.values())] == ([True] if note else [])
    assert bool(found.local) == line.startswith("-e .")
    assert "secret" not in repr(found)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a==1\nb>=2", "line 2: `b>=2` does not pin"),
        ("a==1.*", "line 1: .* does not pin"),
        ("a==1\n\nA==2", "line 3: a is pinned to 2, but to 1 at .*line 1"),
        ("numpy=1.26.4=py311_0", "line 1: .* is not a requirement"),
        ("a b https://me:secret@example.org/a", "line 1: `a b <URL>`"),
        ("-r https://me:secret@example.org/a.txt", "line 1: includes must be local"),
        ("-r missing.txt", "line 1: cannot read"),
        ("# nothing", "pins no package"),
        ("[project]\nname = 'a'", "is not a lock"),
        ("[[package]]\nname = 'a'\n<<<<<<< HEAD", "line 3"),
        ("version = 1\n[[package]]\nversion = '1'", "line 2: the package's `name`"),
    ],
)
def test_errors_name_the_line_and_the_fix(read, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(content)
    assert caught.value.hint
    assert "secret" not in str(caught.value) + caught.value.hint


def test_includes_may_form_a_cycle(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.txt").write_text("a==1\n-r sub/b.txt\n")
    (tmp_path / "sub" / "b.txt").write_text("--requirement=../a.txt\nb==2\n")
    assert read_lock(tmp_path / "a.txt").pins == {"a": "1", "b": "2"}


def test_poetry_1_keeps_markers_on_the_needs():
    found = read_lock(LOCKS[0].parents[1] / "poetry-1.toml", LINUX)
    assert (found.pins, found.requires_python) == ({"lib": "1.0"}, ">=3.9,<4")


def test_oversize_lock_is_refused(read):
    with pytest.raises(InputError, match="16 MiB"):
        read(b"a==1\n" + b"#" * MAX_LOCK_BYTES)


@pytest.mark.parametrize("start", ["", "a==1;", "a @ ", "[", "[a]\nb = "])
@pytest.mark.parametrize("piece", ["(", "[", "a.", "1", " ", "\\\n", "/a-1"])
def test_long_adversarial_locks_are_refused(read, start, piece):
    with pytest.raises(InputError):
        read(start + piece * 50_000 + " ! !")


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.sampled_from(LOCKS),
    st.integers(0, 3000),
    st.integers(0, 30),
    st.binary(max_size=6) | st.text().map(str.encode),
)
def test_damaged_locks_are_read_or_refused(read, lock, start, length, patch):
    data = lock.read_bytes()
    try:
        found = read(data[:start] + patch + data[start + length :])
    except InputError as error:
        assert error.hint
    else:
        assert found.pins


def test_the_first_of_conflicting_extras_gives_the_versions(index, tmp_path):
    index.publish("app", "1.0", "", ["engine"])
    index.publish("engine", "1.0", "", ["small"])
    index.publish("engine", "2.0", "", ["huge"])
    for name in ("small", "huge", "tool"):
        index.publish(name, "1.0", "")
    extras = """
        optional-dependencies = { cpu = ["engine==1.0"], gpu = ["engine==2.0", "tool"] }
        [tool.uv]
        conflicts = [[{ extra = "cpu" }, { extra = "gpu" }]]
    """
    Path("uv.lock").write_text(by_uv(project(["app"], "my-project", more=extras), index.url))
    assert "extra-10-my-project-cpu" in Path("uv.lock").read_text()
    found = read_lock(Path("uv.lock"))
    assert found.pins == dict.fromkeys(["app", "engine", "small", "tool"], "1.0")
    assert any("engine is also locked at 2.0" in str(note) for note in found.notes)
    assert found.indexes["engine"].rstrip("/") == index.url.rstrip("/")
