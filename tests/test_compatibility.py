"""The promises to users of a822bd6: what it stored still opens, and programs written against it still run."""

import json
import os
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import pytest

import bisect_perf
from bisect_perf.measure import executor
from bisect_perf.measure.store import Store
from bisect_perf.model.samples import Block, timed_out
from bisect_perf.report.document import Detail
from bisect_perf.report.explanation.details import details
from bisect_perf.report.html import html
from bisect_perf.system.cache import Cache
from bisect_perf.tracking.site.story import read_chart
from bisect_perf.workloads import catalogue

pytestmark = pytest.mark.own_cache
STORED = Path(__file__).with_name("data") / "a822bd6"
REPORT = json.loads((STORED / "report.json").read_text())
SEARCH = ("demo", "1.0", "1.3", "--script", "cost.py", "--python", "3.11", "--max-memory", "1")


def unpack(name, folder):
    with tarfile.open(STORED / name) as archive:
        archive.extractall(folder, filter="data")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The stored cache and its working folder, with the settings and the machine's name that they were made under."""
    unpack("search.tar.gz", tmp_path)
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_", "OPENBLAS_", "OMP_"))]:
        monkeypatch.delenv(name)
    settings = {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "wheels"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(executor, "this_machine", lambda device: "recorded")
    for page in (tmp_path / "cache/v1/pages").iterdir():
        os.utime(page, (0, 0))  # They name the folder in which the wheels lay then.
    return tmp_path / "cache/v1"


def installed(cache):
    kinds = ("wheels", "revisions", "distributions", "dependencies")
    return {path: path.stat().st_mtime_ns for kind in kinds for path in (cache / kind).rglob("*") if path.is_file()}


def rows(cache):
    with closing(sqlite3.connect(cache / "samples/samples.sqlite")) as database:
        return database.execute("SELECT * FROM blocks ORDER BY key").fetchall()


def keys(data):
    """The keys at every depth."""
    values = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return set(data if isinstance(data, dict) else ()).union(*map(keys, values))


def holds(new, old):
    """Whether `new` has all of `old`. A later release may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def assert_opened_whole(samples, rows):
    """Those rows had every field, and left empty the ones that did not apply."""
    renamed = {"error": "reason", "beside": "reference", "survived": "swallowed"}
    for sample, row in zip(samples, rows, strict=True):
        assert timed_out(sample) == row["lower_bound"]
        for name in {name for name in row if row[name]} - {"lower_bound", "allows", "printed"}:
            assert json.loads(json.dumps(getattr(sample, renamed.get(name, name)))) == row[name], name
        assert not row.get("printed") or sample.printed.line == row["printed"][0]


def test_every_stored_sample_opens(cache):
    before, store = rows(cache), Store(Cache())
    for key, block, samples in before:
        opened = store.get(key, Block(tuple(map(str, json.loads(block)["points"])), ()))
        assert_opened_whole(opened, json.loads(samples))
    assert rows(cache) == before != []


def test_a_stored_search_gets_the_same_answer_under_the_same_keys_and_loses_no_sample(cache, run):
    """Those samples do not say what their processes read or swallowed, so a verdict needs new ones."""
    before = rows(cache)
    report = run(*SEARCH).report
    assert set(before) < set(rows(cache))
    assert keys(REPORT) - keys(REPORT["culprits"][0]["explanation"]) <= keys(report)
    for key in ("schema", "verdict", "package", "good", "bad", "command", "environments"):
        assert report[key] == REPORT[key]
    measured = ("changes", "explanation", "notes")
    assert holds(
        report["culprits"], [{k: v for k, v in each.items() if k not in measured} for each in REPORT["culprits"]]
    )


def test_a_stored_explanation_is_still_shown(cache):
    (stored,) = (json.loads(path.read_text())["explanation"] for path in (cache / "explanations").iterdir())
    assert stored == REPORT["culprits"][0]["explanation"]
    assert "Where the time goes" in html([Detail(tuple(details(stored)))])


def test_stored_wheels_and_installations_serve_a_new_search(cache, run):
    before = installed(cache)
    assert run(*SEARCH, "--fresh", "--no-explain").releases == [("demo", "1.2")]
    after = installed(cache)
    assert after.items() >= before.items() != {}
    added = {path.relative_to(cache).parts[0] for path in after.keys() - before.keys()}
    assert added <= {"revisions"}  # Those have the culprit undone.


def test_recorded_results_open_whole_and_are_published(run):
    unpack("tracked.tar.gz", Path())
    stored = (STORED / "history.csv").read_text()
    columns = stored.partition("\n")[0].split(",")
    assert bisect_perf.read_history("dm-haiku")[columns].to_csv(index=False) == stored
    assert read_chart(Path(), "e3nn-jax").panels
    assert run("site").status == 0
    assert len(Path("site/dm-haiku/history.csv").read_text().splitlines()) == len(stored.splitlines())


def test_each_benchmark_keeps_its_name_its_sizes_and_its_asv_version():
    present = {each["name"]: each for each in catalogue.describe(Cache())}
    for name, (version, sizes) in json.loads((STORED / "benchmarks.json").read_text()).items():
        assert present[name]["version"] == version, name
        assert set(sizes) <= set(present[name]["params"][0]), name


PROGRAM = """
import json, pathlib
from bisect_perf import *
from bisect_perf import asv_plugin

options = Options(script=pathlib.Path("cost.py"), python="3.11", max_memory=1.0, advice=False, explain=False)
found, gate = find("demo", "1.0", "1.3", options), compare("demo", "1.1", "1.2", options=options)
for name, version in (("good.txt", "1.1"), ("bad.txt", "1.2")):
    pathlib.Path(name).write_text(f"demo=={version}\\nengine==1.0\\n")
for report in (found, gate, deps("good.txt", "bad.txt", options)):
    assert isinstance(report, Report) and json.loads(report.to_json())["schema"] == 1
    print(report.verdict, report.culprits[0].first_bad_release, round(report.culprits[0].changes[0].ratio))
try:
    read_history("absent")
except BisectPerfError as error:
    print(error.exit_status, bool(error.hint))
print(callable(asv_plugin.setup), asv_plugin.Locked.tool_name, asv_plugin.Releases.url_match("pypi:demo"))
"""


@pytest.mark.slow
def test_a_program_that_uses_every_public_name(cache):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).splitlines()
    assert printed == [*["found 1.2 4"] * 3, "2 True", "True bisect-perf True"]


def test_every_option_of_the_api_remains():
    released = (
        "bench tier suite script arguments stmt setup metric repo releases_only build_compiled fixes requirements "
        "python device min_change timeout budget max_memory cluster advice explain cache_dir fresh"
    )
    assert set(released.split()) <= {field.name for field in fields(bisect_perf.Options)}


@pytest.mark.parametrize(
    ("arguments", "status"),
    [("demo 1.0 1.1", 0), ("compare demo 1.1 1.2", 1), ("demo 1.0 9", 2), ("demo 1.0 1.2 --budget 0s", 3)],
)
def test_exit_statuses(cache, run, arguments, status):
    assert run(*arguments.split(), *SEARCH[3:]).status == status


def test_the_cache_of_e091961_opens_whole(tmp_path):
    unpack(STORED.with_name("e091961") / "stored.tar.gz", tmp_path)
    before, store = rows(cache := tmp_path / "cache/v1"), Store(Cache())
    for key, block, samples in before:
        opened = store.get(key, Block(tuple(map(str, json.loads(block)["points"])), ()))
        assert_opened_whole(opened, json.loads(samples))
    assert rows(cache) == before != []
    for path in (cache / "explanations").iterdir():
        assert "Where the time goes" in html([Detail(tuple(details(json.loads(path.read_text())["explanation"])))])
