import base64
import hashlib
import json
import re
from pathlib import Path

import asv
import pytest

from bisect_perf import cli
from bisect_perf.commands.causes import update_repairs
from bisect_perf.tracking.findings import Patch, StepName
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.site import publishers
from browser import browse, serve_folder
from histories import NAME, costs, find, record
from tracked import REPOSITORY

BACKWARD = "e3nn_jax_linear.HaikuLinear.track_grad_x_run(2)"
PAGES = ("index.html", "upgrade.html", "releases.html", "demo/charts.html")


def rows(page, selector):
    return [re.split(r"\s*\t\s*", text.strip()) for text in page.locator(selector).all_inner_texts()]


@pytest.fixture
def site(run):
    """A slowdown in 1.1 that 1.2 repairs, an accepted one in 1.3, and an open one in 2.0."""
    record({NAME: costs(1, 9, 1, 2, 6), "b.C.track_y(1)": costs(1, 1, 1, 1, 1)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9)
    find("b" * 40, "1.1", "1.2", 1 / 9)
    find("c" * 40, "1.2", "1.3", 2, accepted="It mends a wrong result.")
    find(
        "d" * 40,
        "1.3",
        "2.0",
        3,
        pull_request="https://example.org/demo/pull/7",
        explanation=["It sorts twice."],
        patch=Patch(2, 13, 3, 0.25, (0.2, 0.3)),
    )
    update_repairs(Path(), "demo")
    assert run("site").status == 0
    with serve_folder("site") as url, browse(url, width=360, height=740) as visit:
        yield visit.page, url
        assert (visit.errors, visit.outside) == ([], [])


def test_findings_come_open_first_and_link_to_their_charts_and_back(site):
    page, url = site
    cards = page.locator("article.finding")
    assert [card.get_attribute("id") for card in cards.all()] == [f"demo-{letter * 9}" for letter in "dcab"]
    assert "It sorts twice." in cards.first.inner_text() and "dep 1 → 2" in cards.first.inner_text()
    assert cards.first.get_by_role("link", name="pull request 7").get_attribute("href").endswith("/pull/7")
    assert "A patch of 3 lines, which undoes 2 of its 13 changes, measures 0.25×" in cards.first.inner_text()
    assert "recover" not in cards.first.inner_text()
    assert "It mends a wrong result." in cards.nth(1).inner_text()
    assert "Repaired in 1.2, with demo bbbbbbbbb" in cards.nth(2).inner_text()

    cards.first.locator("figcaption a").click()
    steps = page.locator("figure:target a.step")
    steps.first.wait_for()
    assert [step.get_attribute("href")[-9:] for step in steps.all()] == [letter * 9 for letter in "abcd"]
    steps.first.locator("circle").click()
    assert "Change aaa" in page.locator("article:target").inner_text()

    for name in PAGES:
        page.goto(url + name)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name


def test_an_upgrade_is_chosen_in_the_address_and_the_best_release_leads_to_it(site):
    page, url = site
    page.goto(f"{url}upgrade.html?package=demo&from=1.0&to=1.3")
    assert rows(page, "#ratios tr")[0] == [NAME, "2.00×", "1.70–2.36×"]
    assert [item.get_attribute("class") for item in page.locator("#findings li").all()] == ["faster", "slower", "gone"]

    page.select_option("[name=from]", "2.0")
    assert page.url.endswith("?package=demo&from=2.0&to=1.3")
    assert rows(page, "#ratios tr")[-1][:2] == [NAME, "0.33×"]
    page.go_back()
    assert page.input_value("[name=from]") == "1.0"

    page.goto(f"{url}upgrade.html?from=<i>9</i>")
    assert "Nothing is recorded for <i>9</i>" in page.locator("#unknown").inner_text()

    page.goto(f"{url}releases.html")
    assert [row[:3] for row in rows(page, "tbody tr:not(.group)")] == [
        ["x", "1.2", "6.00×"],
        ["y", "2.0", "the latest"],
    ]
    page.get_by_role("link", name="6.00×").click()
    assert rows(page, "#ratios tr")[0][:2] == [NAME, "6.00×"]


@pytest.mark.slow
def test_the_recorded_culprit_is_found_in_a_browser_under_a_sub_path(tmp_path, index):
    assert cli.run(["site", "--root", str(REPOSITORY), "--out", str(tmp_path / "www/under/here")]) == 0
    assert index.requests == []

    with serve_folder(tmp_path / "www") as url, browse(f"{url}under/here/") as visit:
        page = visit.page
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator("img.bars").count() == 1
        card = page.locator("article.finding.slower", has=page.locator(".cause", has_text="d936b21"))
        assert "e3nn-jax 0.18.0 → 0.19.0" in card.inner_text() and "Repaired in 0.20" in card.inner_text()

        page.goto(f"{url}under/here/e3nn-jax/index.html#/regressions")
        row = page.locator("#regressions-body tr", has_text=BACKWARD).filter(has=page.get_by_text("0.19.0", exact=True))
        assert float(row.locator("td").nth(3).inner_text().removesuffix("x")) > 10
        assert page.get_by_text("Group regressions").count() == 0

        for package in ("jax", "flax", "dm-haiku"):
            page.goto(f"{url}under/here/{package}/index.html")
            page.locator("#summarygrid-display canvas").first.wait_for()
        assert (visit.errors, visit.outside) == ([], [])


def test_asvs_pages_switch_machine_and_show_no_step_that_never_happened(run):
    record({NAME: costs(1, 1), "b.C.track_x(2)": costs(0, 50)}, machine="old", paired=True)
    record({NAME: costs(0, 7, 7), "b.C.track_x(2)": costs(0, 0, 350)}, machine="slow", paired=True)
    for path in Path("results/demo/slow").glob("*.json"):
        path.write_text(re.sub('"cpu": "[^"]*"', '"cpu": "abacus"', path.read_text()))

    assert run("site").status == 0

    thumbnail = json.loads(Path("site/demo/graphs/summary/b.C.track_x.json").read_text())
    assert len(thumbnail) == 3 and len({value for _, value in thumbnail}) == 1
    with serve_folder("site") as url, browse(f"{url}demo/index.html#b.C.track_x?machine=old&p-size=1") as visit:
        highest = (
            "Math.max(...$('#main-graph').data('plot')?.getData().flatMap(line => line.data.map(p => p[1])) ?? [])"
        )
        visit.page.wait_for_function(f"{highest} === 1")
        visit.page.locator("#graphdisplay-state-params").get_by_text("slow", exact=True).click()
        visit.page.wait_for_function(f"{highest} === 7")
        assert (visit.errors, visit.outside) == ([], [])


def test_a_culprit_that_was_partly_undone_within_its_step_is_headed_by_the_step(run):
    record({NAME: costs(1, 2)}, paired=True)
    find("a" * 40, "1.0", "1.1", 8)

    assert run("site").status == 0

    with serve_folder("site") as url, browse(url) as visit:
        assert "2.00× slower" in visit.page.inner_text("article.finding h3")
        assert "8.00×" in visit.page.text_content("article.finding details")
        visit.page.goto(f"{url}upgrade.html?package=demo&from=1.0&to=1.1")
        assert "2.00× slower" in visit.page.inner_text("#findings")


def test_an_open_finding_names_the_benchmarks_that_have_not_recovered(run):
    other = "b.C.track_y(1)"
    record({NAME: costs(1, 9, 1), other: costs(1, 2, 2)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9, steps=[StepName(name, "1.0", "1.1") for name in (NAME, other)])
    update_repairs(Path(), "demo")

    assert run("site").status == 0

    assert f"Later releases recover, except in {other}." in Path("site/index.html").read_text()


def test_text_stays_text(run):
    name, text = "b.C.track_x('<i>$(a)$</i>')", "</script><i>x</i>"
    record({name: costs(1, 9, 9, 9, 1)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9, name, subject=text, accepted=text, explanation=[text], command=text)

    assert run("site").status == 0

    with serve_folder("site") as url, browse(url) as visit:
        assert text in visit.page.locator("article.finding").inner_text()
        assert "dep 1 → 2" in visit.page.locator("article.unsearched.faster").inner_text()
        for page in PAGES:
            visit.page.goto(url + page)
            assert "'<i>$(a)$</i>'" in visit.page.inner_text("main") and visit.page.locator("i").count() == 0
        assert (visit.errors, visit.outside) == ([], [])


def test_asvs_pages_show_markup_as_text_and_no_credential(run):
    markup, password = "<u>x</u>", "sword" + "fish"
    record({f"b.C.track_x('{markup}')": costs(1, 9)}, paired=True)
    listed = json.loads((path := Path("results/demo/benchmarks.json")).read_text())
    texts = {"pretty_name": markup, "unit": markup, "param_names": [markup], "code": f"password = '{password}'{markup}"}
    path.write_text(json.dumps(listed | {"b.C.track_x": listed["b.C.track_x"] | texts}))
    for path in Path("results/demo/box").glob("*.json"):
        path.write_text(path.read_text().replace('"box"', json.dumps(markup)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LockTable, "label", lambda table, key: key + markup)  # As a git tag may be.
        assert run("site").status == 0

    assert not re.search(f"<|{password}", Path("site/demo/index.json").read_text())
    with serve_folder("site") as url, browse(f"{url}demo/index.html#b.C.track_x") as visit:
        visit.page.locator("#main-graph").get_by_text("1.1\u2039u\u203ax").first.wait_for()
        assert (visit.page.locator("u").count(), visit.errors) == (0, [])


@pytest.mark.parametrize("paired", [True, False])
def test_a_repaired_step_is_listed_unless_the_config_ignores_it(run, paired):
    record({f"b.C.track_{x}(1)": {"1.0": [1], "1.1": [9], "1.2": [1]} for x in "xy"}, paired=paired)
    config = {"version": 1, "project": "demo", "repo": "pypi:demo", "regressions_first_commits": {".*_y": "1.1"}}
    Path("asv.conf.json").write_text(json.dumps(config))
    assert run("site").status == 0
    listed = json.loads(Path("site/demo/regressions.json").read_text())["regressions"]
    assert [(row[0], row[-1]) for row in listed] == [(NAME, [[None, 1, pytest.approx(1), pytest.approx(9)]])]


def test_no_file_of_the_users_is_lost(run):
    assert "holds no results" in run("site").err
    record({NAME: costs(1)})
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
