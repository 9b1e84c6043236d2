import base64
import hashlib
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import asv
import pytest

from bisect_perf import cli
from bisect_perf.model import Point, Sample
from bisect_perf.tracking.lock_table import LockedRelease, LockSpan, LockTable
from bisect_perf.tracking.records import RecordedStep, read_records
from bisect_perf.tracking.results import ResultsWriter
from bisect_perf.tracking.site import publishers
from bisect_perf.tracking.site.front import cards_of
from browser import browse, serve_folder
from tracked import REPOSITORY

BACKWARD = "e3nn_jax_linear.HaikuLinear.track_grad_x_run(2)"


def record(series, unit="seconds"):
    """Writes results for `demo`. `series` maps a full name to each version's samples; 2.0 has a lock of its own."""
    table = LockTable(Path(), "demo")
    table.spans = [
        LockSpan(
            "3.11", ["dep==1"], {version: LockedRelease("2024-01-01", "wheel") for version in ("1.0", "1.1", "1.2")}
        ),
        LockSpan("3.11", ["dep==2"], {"2.0": LockedRelease("2024-02-01", "sdist")}),
    ]
    table.save()
    common = {"param_names": ["size"], "version": "v", "unit": unit, "type": "track", "code": ""}
    catalogue = [
        {"name": name.partition("(")[0], "params": [[name.partition("(")[2][:-1]]], **common} for name in series
    ]
    writer = ResultsWriter(Path(), "demo", "box", catalogue)
    for name, by_version in series.items():
        for version, values in by_version.items():
            writer.add(version, table.entry(version).day, [Sample(Point("3.11"), name, value) for value in values])
    return list(read_records(Path("results/demo"), table))


def test_the_recorded_step_is_found_in_a_browser_under_a_sub_path(tmp_path, index):
    assert cli.run(["site", "--root", str(REPOSITORY), "--out", str(tmp_path / "www/under/here")]) == 0
    assert index.requests == []

    with serve_folder(tmp_path / "www") as url, browse(f"{url}under/here/") as visit:
        page = visit.page
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator("img.bars").count() == 1
        card = page.locator("article.slower", has_text="e3nn-jax 0.18.0 → 0.19.0")
        words = shlex.split(card.locator("pre").inner_text())
        assert words[:5] == ["bisect-perf", "e3nn-jax", "0.18.0", "0.19.0", "--bench"]
        assert re.fullmatch(words[5], BACKWARD)

        card.get_by_role("link").click()
        page.locator("#main-graph canvas").first.wait_for()
        assert "track_grad_x_run" in page.locator("#title").inner_text()
        tags = page.evaluate("$.asv.main_json.tags")
        marked = page.evaluate("$('#main-graph').data('plot').getOptions().grid.markings.at(-1).xaxis")
        assert marked == {"from": tags["0.18.0"], "to": tags["0.19.0"]}

        page.get_by_role("link", name="Regressions").click()
        row = page.locator("#regressions-body tr", has_text=BACKWARD).filter(has=page.get_by_text("0.19.0", exact=True))
        assert float(row.locator("td").nth(3).inner_text().removesuffix("x")) > 10

        for package in ("jax", "flax", "dm-haiku"):
            page.goto(f"{url}under/here/{package}/index.html#/summarylist")
            page.locator("#summarylist-body tbody tr").first.wait_for()
            page.get_by_role("link", name="Benchmark grid").click()
            page.locator("#summarygrid-display canvas").first.wait_for()
        assert (visit.errors, visit.outside) == ([], [])


def test_steps_carry_their_marks_and_text_stays_text(run):
    name = "b.C.track_x('<i>$(a)$</i>')"
    record({name: {"1.0": [1], "1.1": [9], "1.2": [9], "2.0": [1]}})

    assert run("site").status == 0

    with serve_folder("site") as url, browse(url) as visit:
        slower, faster = (visit.page.locator(f"article.{kind}") for kind in ("slower", "faster"))
        assert name in slower.inner_text() and visit.page.locator("i").count() == 0
        assert slower.locator(".mark").count() == 0
        assert faster.locator(".mark").all_inner_texts() == [
            "The lock also moved: dep 1 → 2.",
            "2.0 was built from its sdist.",
        ]
        *words, pattern, fixes = shlex.split(faster.locator("pre").inner_text())
        assert (words, fixes) == (["bisect-perf", "demo", "1.2", "2.0", "--bench"], "--fixes")
        assert re.fullmatch(pattern, name)
        assert (visit.errors, visit.outside) == ([], [])


def test_a_repaired_step_is_listed_unless_the_config_ignores_it(run):
    record({f"b.C.track_{x}(1)": {"1.0": [1], "1.1": [9], "1.2": [1]} for x in "xy"})
    config = {"version": 1, "project": "demo", "repo": "pypi:demo", "regressions_first_commits": {".*_y": "1.1"}}
    Path("asv.conf.json").write_text(json.dumps(config))
    assert run("site").status == 0
    listed = json.loads(Path("site/demo/regressions.json").read_text())["regressions"]
    assert [(row[0], row[-1]) for row in listed] == [("b.C.track_x(1)", [[None, 1, 1, 9]])]


@pytest.mark.parametrize(
    ("before", "after", "unit", "clear"),
    [
        ([1], [2], "seconds", False),
        ([1], [3], "seconds", True),
        ([3], [1], "seconds", True),
        ([1, 1, 1], [1.5, 3, 3], "seconds", False),
        ([1, 2, 2], [3, 3, 3], "seconds", False),
        ([1], [1.5], "bytes", True),
        ([0], [9], "seconds", False),
        ([0.1], [2], "exponent", False),
    ],
)
def test_what_stands_clear_of_noise(before, after, unit, clear):
    assert RecordedStep(*record({"b.C.track_x(1)": {"1.0": before, "1.1": after}}, unit)).clear == clear


def test_a_step_over_several_releases_yields_to_one_that_places_it():
    close, far = {"1.0": [1], "1.1": [1], "1.2": [5]}, {"1.0": [1], "1.2": [9]}
    cards = cards_of(record({"b.C.track_x(1)": close, "b.D.track_x(1)": far, "b.D.track_y(1)": far}))
    assert [[step.after.name for step in card.steps] for card in cards] == [["b.D.track_y(1)"], ["b.C.track_x(1)"]]
    step = RecordedStep(cards[0].step.before, replace(cards[0].step.after, quick=False))
    assert replace(cards[0], steps=[step]).command.endswith("--tier full")


def test_no_file_of_the_users_is_lost(run):
    assert "holds no results" in run("site").err
    record({"b.C.track_x(1)": {"1.0": [1]}})
    for folder in (".", "results", "results/demo"):
        outcome = run("site", "--out", folder)
        assert outcome.status == 2 and "is not a site" in outcome.err
    assert run("site").status == 0
    Path("site/CNAME").write_text("kept")
    assert run("site").status == 0
    page = Path("site/index.html").read_text()
    (damaged := next(Path("results/demo/box").glob("*-bisect-perf.json"))).write_text("{")
    outcome = run("site")
    assert outcome.status == 2 and damaged.name in outcome.err
    assert (Path("site/CNAME").read_text(), Path("site/index.html").read_text()) == ("kept", page)


def test_each_vendored_package_has_its_licence_and_is_what_asv_asks_for():
    vendor = Path(publishers.__file__).with_name("vendor")
    for folder in vendor.glob("*/"):
        notices = [path.read_text() for path in folder.iterdir() if path.suffix not in (".js", ".css")]
        assert re.search('Permission is hereby granted|"license": "MIT"', "".join(notices)), folder
    page = (Path(asv.__file__).parent / "www/index.html").read_text()
    for pattern in ("jquery-3*/*.js", "bootstrap-*/*.js", "bootstrap-*/*.css", "flot-orderbars-*/*.js"):
        assert base64.b64encode(hashlib.sha256(next(vendor.glob(pattern)).read_bytes()).digest()).decode() in page
