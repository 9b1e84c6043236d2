import csv
import io
import json
import re
import time
from pathlib import Path

import pandas as pd
import pytest

import bisect_perf
from bisect_perf.errors import InputError
from bisect_perf.history.index import Index
from bisect_perf.history.settings import read_settings
from bisect_perf.model import Point
from bisect_perf.model.samples import Failed, Measured
from bisect_perf.profiles import profile, profiles
from bisect_perf.system.cache import Cache
from bisect_perf.tracking import ranges
from bisect_perf.tracking.lock_table import LockedRelease, LockSpan, LockTable, release_hash
from bisect_perf.tracking.results import ResultsWriter
from bisect_perf.tracking.table import to_csv
from bisect_perf.workloads import catalogue
from tracked import NOVELTY, REPOSITORY, RUN, tracking


@pytest.fixture
def demo(tmp_path):
    with tracking(tmp_path / "tracked") as tracked:
        yield tracked


def series(demo, column, benchmark=RUN, size="1"):
    table = bisect_perf.read_history("demo", demo.root)
    return table[(table["benchmark"] == benchmark) & (table["size"] == size)].set_index("version")[column].to_dict()


@pytest.mark.slow
def test_a_span_lasts_until_its_lock_fails_and_the_move_is_marked(demo):
    for name, version, day in (("dep", "1.0", "02-01"), ("dep", "2.0", "02-02"), ("dep", "3.0", "02-05")):
        demo.index.publish(name, version, f"def api{version[0]}(): pass", day=f"2024-{day}")
    demo.index.publish("extra", "1.0", "")
    demo.project.requires = ["dep"]
    demo.release("0.1", "2024-02-01")
    demo.project.requires = ["dep", "extra"]
    demo.release("0.2", "2024-02-03", factor=4)
    # It needs a newer dependency without saying so.
    demo.release("0.3", "2024-02-04", files={"demo/user.py": "from dep import api2"})

    output = demo.sweep("0.1..", "--rounds", 1, "--csv", "table.csv")

    assert "Measured 3 releases." in output
    spans = LockTable(demo.root, "demo").spans
    assert [list(span.releases) for span in spans] == [["0.1", "0.2"], ["0.3"]]
    assert (spans[0].pins, spans[0].releases["0.2"].added) == (["dep==1.0"], ["extra==1.0"])
    assert series(demo, "value") == {"0.1": 1, "0.2": 4, "0.3": 4}
    assert series(demo, "lock_moved") == {"0.1": "", "0.2": "", "0.3": "dep 1.0 → 2.0"}
    exported = pd.read_csv(demo.root / "table.csv", dtype={"version": str, "size": str}, keep_default_na=False)
    assert exported.astype(str).equals(
        bisect_perf.read_history("demo", demo.root).astype({"python": float}).astype(str)
    )
    stored = "".join(path.read_text() for path in demo.root.glob("[er]*/demo/**/*.json"))
    assert "://" not in stored and str(demo.root) not in stored


@pytest.mark.slow
def test_an_empty_wheel_gives_way_to_the_sdist_or_the_tag_and_a_broken_release_is_named(demo):
    demo.release("0.1", factor=2)
    demo.empty_wheel("0.1", sdist=True)
    demo.release("0.2", factor=3)
    demo.empty_wheel("0.2")
    demo.release("0.3", files={"demo/bad.py": "raise RuntimeError('no good')"})

    output = demo.sweep("0.1..0.3", "--rounds", 1)

    assert series(demo, "built_from") == {"0.1": "sdist", "0.2": "tag"}
    assert series(demo, "value") == {"0.1": 2, "0.2": 6}
    assert "0.3: RuntimeError: no good" in output


@pytest.mark.slow
def test_an_interrupted_sweep_goes_on_and_rounds_are_interleaved(demo):
    demo.release("0.1")
    demo.release("0.2")
    # Two calls try the releases and two make the first round.
    process = demo.start("bisect_perf", "sweep", "demo", "0.1..", "--rounds", 3, "--machine", "box", DEMO_HANG_AT="6")
    while len(demo.calls()) < 6 and process.poll() is None:
        time.sleep(0.05)
    process.terminate()
    output = process.communicate()[0]
    assert process.returncode == 130, output
    assert series(demo, "samples") == {"0.1": 1, "0.2": 1}

    demo.sweep("--rounds", 3)

    assert series(demo, "samples") == {"0.1": 3, "0.2": 3}
    later = [version for version, _ in demo.calls()[6:]]
    assert [sorted(later[start : start + 2]) for start in range(0, len(later), 2)] == [["0.1", "0.2"]] * 3


@pytest.mark.slow
def test_a_wider_tier_adds_what_is_lacking_and_a_skip_is_not_tried_again(demo):
    demo.release("0.1")
    demo.release("0.2", files={"demo/novelty.py": "def cost(): return 7"})
    demo.sweep("0.1,0.2", "--rounds", 1)
    before = len(demo.calls())

    demo.sweep("--rounds", 1, "--tier", "quick")

    assert len(demo.calls()) > before
    assert (series(demo, "samples"), series(demo, "samples", RUN, "2")) == ({"0.1": 1, "0.2": 1},) * 2
    assert series(demo, "value", NOVELTY, "2") == {"0.2": 7}
    assert "Measured 0 releases." in demo.sweep("--rounds", 1, "--tier", "quick")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, "1.1 1.2 1.10"),
        ("NEW", "1.2 1.10"),
        ("..1.1", "1.0 1.1"),
        ("1.0,1.2..", "1.0 1.2 1.10"),
        ("1.3", "1.3"),
    ],
)
def test_ranges(index, text, expected):
    for version in ("1.0", "1.1", "1.2", "1.3", "1.10", "2.0rc1"):
        index.publish("demo", version, "", yanked=version == "1.3")
    table = LockTable(Path(), "demo")
    table.spans.append(LockSpan("3.11", [], {"1.1": LockedRelease(None, "wheel"), "1.2": LockedRelease(None, "wheel")}))
    assert ranges.releases(Index(read_settings(), Cache()), table, text)[0] == expected.split()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["other"], "--script"),
        (["./flax"], "./flax"),
        (["flax", "2.0..1.0"], "runs backwards"),
        (["flax", "9.9"], "flax has no release 9.9"),
        (["flax", "--machine", "../up"], "cannot name a folder"),
        (["flax", "--rounds", "0", "--csv", "kept.csv"], "holds no results"),
    ],
)
def test_wrong_input_changes_nothing(run, index, arguments, message):
    for name, version in (("other", "1.0"), ("flax", "1.0"), ("flax", "2.0")):
        index.publish(name, version, "")
    Path("kept.csv").write_text("kept")
    outcome = run("sweep", *arguments)
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    assert [path.read_text() for path in Path().iterdir()] == ["kept"]


@pytest.mark.parametrize(
    "text",
    [
        "{",
        '{"format": 2, "spans": []}',
        '{"format": 1, "spans": [{"python": "3.11", "pins": ["numpy"], "releases": {}}]}',
        '{"format": 1, "spans": [{"python": "3", "pins": [], "releases": {"x": {"day": null, "built_from": ""}}}]}',
    ],
)
def test_a_damaged_lock_table_is_named(text):
    Path("envs/demo").mkdir(parents=True)
    Path("envs/demo/locks.json").write_text(text)
    with pytest.raises(InputError, match=r"locks\.json is not a lock table"):
        LockTable(Path(), "demo")


def test_a_release_keeps_its_hash():
    assert release_hash("e3nn-jax", "0.19.0") == "caf1f7ad5308231282b4f131cc3a62e581fdee9d"


DETAILS = {"name": "b.C.track_x", "params": [["1"]], "param_names": ["size"], "version": "v", "unit": "seconds"}


def writer_of(details):
    table = LockTable(Path(), "demo")
    table.spans = [LockSpan("3.11", [], {"1.0": LockedRelease(None, "wheel")})]
    (writer := ResultsWriter(Path(), table, "box")).learn([details])
    return writer


def test_a_failure_keeps_the_samples_before_it_and_another_version_counts_none():
    writer, point = writer_of(DETAILS), Point("3.11")
    for sample in (Measured(point, "b.C.track_x(1)", 2.0), Failed(point, "b.C.track_x(1)", "killed")):
        writer.add("1.0", [sample])
    assert writer.counts("1.0") == {"b.C.track_x(1)": 1}
    assert writer_of(DETAILS | {"version": "w"}).counts("1.0") == {}


def test_other_hardware_under_a_recorded_name_is_warned_of():
    writer_of(DETAILS).add("1.0", [])
    assert not writer_of(DETAILS).notes
    path = Path("results/demo/box/machine.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"cpu": "abacus"}))
    assert "abacus" in writer_of(DETAILS).notes[0]


def test_csv_cells_stay_text():
    rows = list(csv.reader(io.StringIO(to_csv(pd.DataFrame({"machine": ["=1+1", 'a,"b"'], "value": [-1.5, 2.0]})))))
    assert rows == [["machine", "value"], ["'=1+1", "-1.5"], ['a,"b"', "2.0"]]


@pytest.mark.parametrize("package", profiles())
def test_the_recorded_history_is_of_the_present_suites(package):
    """An edit that retires results fails here, so that they are swept again and not lost unnoticed."""
    recorded = json.loads((REPOSITORY / "results" / package / "benchmarks.json").read_text())
    present = catalogue.of_package(catalogue.describe(Cache()), package)
    assert {d["name"]: d["version"] for d in present} == {
        n: d["version"] for n, d in recorded.items() if n != "version"
    }
    table = bisect_perf.read_history(package, REPOSITORY)
    assert profile(package).core[0].partition("(")[0] in set(table["benchmark"])
    assert list(table["version"].unique()) == LockTable(REPOSITORY, package).versions
    assert not re.search("://|/tmp/", (REPOSITORY / "envs" / package / "locks.json").read_text())


def test_the_reported_range_lies_in_one_span():
    table = LockTable(REPOSITORY, "e3nn-jax")
    assert table.span("0.17.3") is table.span("0.19.2")
