"""What becomes of a history when its benchmark is edited, and who may write to it."""

import shutil
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from asv.benchmarks import Benchmarks

from bisect_perf import asv_plugin
from bisect_perf.errors import InputError
from bisect_perf.model import Point
from bisect_perf.model.samples import Measured
from bisect_perf.tracking.edits import make_room, writing
from bisect_perf.tracking.recorded import read_recorded
from bisect_perf.tracking.results import ResultsWriter, recorded_benchmarks
from histories import NAME, costs, find, record

FOLDER = Path("results/demo")


@pytest.fixture
def details():
    """Those of a benchmark with results on two machines, pairs and an accepted finding."""
    record({NAME: costs(1, 9)}, machine="other")
    record({NAME: costs(1, 9)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9, accepted="It is worth it.")
    return recorded_benchmarks(FOLDER)["b.C.track_x"]


def stored():
    return read_recorded(Path(), "demo")


def test_an_edit_moves_everything_to_an_earlier_form_which_is_published_and_comes_back(details, run):
    before = stored()

    assert make_room(FOLDER, [details | {"version": "w"}]) == ["b.C.track_x"]

    aside = stored()
    ((series, link),), (finding,) = aside.links(), aside.findings
    assert series.is_earlier_form and {each.name for each in aside.records} == {series.name} != {NAME}
    assert [each.value for each in aside.records] == [each.value for each in before.records]
    assert aside.causes(series, link) == [finding] and not finding.explains(*next(before.links()))
    assert run("site").status == 0
    for page in ("index.html", "demo/charts.html", "demo/history.csv", "demo/index.json"):
        assert series.details["name"].rpartition(".track_")[2] in Path("site", page).read_text()

    make_room(FOLDER, [details])
    assert (stored().records, stored().series, stored().findings) == (before.records, before.series, before.findings)


@pytest.mark.parametrize("next_version", ["v", "w", "x"])
def test_a_move_that_is_stopped_at_any_file_loses_nothing(details, tmp_path, next_version):
    before, replace = stored(), Path.replace
    shutil.copytree(".", tmp_path / "start")
    for allowed in count():
        shutil.copytree(tmp_path / "start", ".", dirs_exist_ok=True)
        left = iter(range(allowed))

        def replace_or_stop(path, target, left=left):
            next(left)
            return replace(path, target)

        with pytest.MonkeyPatch.context() as patch, suppress(StopIteration):
            patch.setattr(Path, "replace", replace_or_stop)
            make_room(FOLDER, [details | {"version": "w"}])
            make_room(FOLDER, [details])
            break
        assert len(stored().records) == len(before.records)
        make_room(FOLDER, [details | {"version": next_version}])
        assert [len(stored().causes(*step)) for step in stored().links()] == [1]
        make_room(FOLDER, [details])
        now = stored()
        assert (now.records, now.series, now.findings) == (before.records, before.series, before.findings)
    assert allowed > 10


def test_results_that_an_earlier_edit_left_hidden_are_not_overwritten(details):
    path = FOLDER / "benchmarks.json"
    path.write_text(path.read_text().replace('"v"', '"w"'))
    assert not stored().records

    make_room(FOLDER, [details | {"version": "w"}])

    assert len(stored().records) == 4 and all(series.is_earlier_form for series in stored().series)


def test_asv_run_keeps_what_it_no_longer_discovers_and_what_was_edited(details):
    before = len(record({"b.C.track_deleted(1)": costs(1)}).records)

    asv_plugin._save(Benchmarks(SimpleNamespace(results_dir=FOLDER, benchmark_dir="."), [details | {"version": "w"}]))

    assert len(stored().records) == before and recorded_benchmarks(FOLDER)["b.C.track_x"]["version"] == "w"


def test_a_parameter_is_recorded_without_its_credential_unless_nothing_else_tells_two_apart(details):
    sizes = [f"'https://me:{word}fish@host'" for word in ("sword", "cat")]
    writer, name = ResultsWriter(Path(), stored().table, "box"), "b.C.track_y"
    writer.learn([details | {"name": name, "params": [sizes[:1]]}])
    writer.add("1.0", [Measured(Point("3.11"), f"{name}({sizes[0]})", 2.0)])

    assert writer.counts("1.0") == {f"{name}({sizes[0]})": 1}
    assert not [path for path in FOLDER.rglob("*.json") if "fish" in path.read_text()]
    with pytest.raises(InputError, match="Several benchmarks"):
        writer.learn([details | {"name": name, "params": [sizes]}])


def test_a_second_writer_says_that_it_waits_and_no_lock_is_left():
    waiting, order = threading.Event(), []

    def second():
        with writing(Path(), "demo", lambda text: waiting.set()):
            order.append(("second", [*map(str, Path().iterdir())]))

    with writing(Path(), "demo", order.append):
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(10)
        order.append("first")
    thread.join()

    assert (order, [*Path().iterdir()]) == (["first", ("second", [".demo.lock"])], [])
