import base64
import csv
import hashlib
import json
import re
from pathlib import Path

import asv
import pytest

from bisect_perf import cli
from bisect_perf.commands.causes import update_repairs
from bisect_perf.report.phrases import quantity, times
from bisect_perf.tracking.findings import FindingStore, Patch, StepName
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.site import publishers
from browser import browse, serve_folder
from histories import NAME, costs, find, record
from tracked import REPOSITORY

BACKWARD, OTHER, SCRIPT = "e3nn_jax_linear.HaikuLinear.track_grad_x_run", "b.C.track_y(1)", "print('slow')\n"
PAGES = ("index.html", "upgrade.html", "releases.html", "demo/charts.html")


def rows(page, selector):
    return [re.split(r"\s*\t\s*", text.strip()) for text in page.locator(selector).all_inner_texts()]


@pytest.fixture
def site(run):
    """A slowdown in 1.1 that 1.2 repairs, an accepted one in 1.3, and an open one in 2.0."""
    record({NAME: costs(1, 9, 1, 2, 6), OTHER: costs(1, 1, 1, 1, 1)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9)
    find("b" * 40, "1.1", "1.2", 1 / 9)
    find("c" * 40, "1.2", "1.3", 2, accepted="It mends a wrong result.")
    still_open = find(
        "d" * 40,
        "1.3",
        "2.0",
        3,
        pull_request="https://example.org/demo/pull/7",
        explanation=["It sorts twice."],
        notes=["It is built from https://example.org/xla/compare/1...2", "It was out of reach. Add --repo PATH."],
        patch=Patch(2, 13, 3, 0.25, (0.2, 0.3)),
    )
    FindingStore(Path(), "demo").save_reproducer(still_open, SCRIPT)
    update_repairs(Path(), "demo")
    assert run("site").status == 0
    with serve_folder("site") as url, browse(url, width=360, height=740) as visit:
        yield visit.page, url
        assert (visit.errors, visit.outside) == ([], [])


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def moves(page):
    """By title, the size that the upgrade page gives."""
    cells = "rows => rows.map(row => [row.querySelector('a').textContent, row.querySelector('strong').textContent])"
    return dict(page.eval_on_selector_all("#ratios tr", cells))


def test_a_finding_says_what_by_how_much_since_when_why_and_what_to_do(site):
    page, _ = site
    cards = page.locator("article")
    assert [card.get_attribute("id") for card in cards.all()] == [f"demo-{letter * 9}" for letter in "dcab"]
    assert [card.is_visible() for card in cards.all()] == [True, False, False, False]
    told = " ".join(cards.first.inner_text().split())
    assert told.startswith(f"3.00× slower in demo 2.0 than in 1.3 {NAME}, from 2 s to 6 s. Cause: demo ddddddddd")
    assert "Why: It sorts twice. What to do: if this is what your code does, stay on demo 1.3." in told
    assert cards.first.get_by_role("link", name="pull request 7").get_attribute("href").endswith("/pull/7")

    unfold(page)
    assert "dep 1 → 2" in cards.first.inner_text() and "--repo" not in cards.first.inner_text()
    assert cards.first.locator("a[href='https://example.org/xla/compare/1...2']").count() == 1
    assert "A patch of 3 lines, which undoes 2 of its 13 changes, measured 4.00× faster" in cards.first.inner_text()
    assert "It mends a wrong result." in cards.nth(1).inner_text()
    assert "repaired in 1.2, by demo bbbbbbbbb" in cards.nth(2).inner_text()

    cards.first.locator(".what a").click()
    steps = page.locator("figure:target a.step")
    steps.first.wait_for()
    assert [step.get_attribute("href")[-9:] for step in steps.all()] == [letter * 9 for letter in "abcd"]
    steps.first.locator("circle").click()
    assert "Change aaa" in page.locator("article:target").inner_text()


def test_an_open_finding_has_a_report_with_its_reproducer(site):
    page, _ = site
    link = page.get_by_role("link", name="A bug report, ready to file")
    report = Path("site", link.get_attribute("href")).read_text()
    assert report.partition("\n")[0].endswith("is 3.00× slower in demo 2.0, because of demo ddddddddd Change ddd")
    assert "--repo" not in report
    assert all(part in report for part in ("It sorts twice.", "print('slow')", "dep==1", "dep==2", "pull/7"))
    assert Path("site", page.get_by_role("link", name="Its reproducer").get_attribute("href")).read_text() == SCRIPT


def test_a_report_does_not_blame_one_of_two_causes_for_the_whole(run):
    record({NAME: costs(1, 6, 6, 6, 6)}, paired=True)
    FindingStore(Path(), "demo").save_reproducer(find("a" * 40, "1.0", "1.1", 2, complete=False), SCRIPT)
    find("b" * 40, "1.0", "1.1", 3)
    assert run("site").status == 0
    title, _, text = Path("site/demo/reports/aaaaaaaaa.md").read_text().partition("\n")
    assert title.endswith("is 6.00× slower in demo 1.1, partly because of demo aaaaaaaaa Change aaa")
    assert "part of the slowdown comes from demo bbbbbbbbb" in text and "cut short" in text


def test_where_two_machines_disagree_the_page_and_the_report_give_both_sizes(run):
    record({NAME: costs(1, 6, 6, 6, 6)}, paired=True)
    record({NAME: costs(1, 2)}, machine="another", paired=True)
    FindingStore(Path(), "demo").save_reproducer(find("a" * 40, "1.0", "1.1", 2), SCRIPT)
    assert run("site").status == 0
    for text in (Path("site", name).read_text() for name in ("index.html", "demo/reports/aaaaaaaaa.md")):
        assert "6.00× slower" in text and re.search(r"On .+, it is 2.00× slower\.", text)


def test_an_upgrade_is_chosen_in_the_address_and_the_choice_of_release_leads_to_it(site):
    page, url = site
    page.goto(f"{url}upgrade.html?package=demo&from=1.0&to=1.3")
    assert moves(page) == {NAME: "2.00× slower", OTHER: "none"}
    assert "makes 1 worse, by up to 2.00×, and none clearly better" in page.inner_text("#answer")
    assert page.locator("a.cause").all_inner_texts() == ["1.3: demo ccccccccc Change ccc"]

    page.select_option("[name=from]", "2.0")
    assert page.url.endswith("?package=demo&from=2.0&to=1.3")
    assert moves(page)[NAME] == "3.00× faster"
    page.go_back()
    assert page.input_value("[name=from]") == "1.0"

    page.goto(f"{url}upgrade.html?from=<i>9</i>")
    assert "Nothing is recorded for <i>9</i>" in page.locator("#unknown").inner_text()

    page.goto(f"{url}releases.html")
    assert page.inner_text(".choice").startswith("Use demo 1.2. On average, 2.0 is 2.45× slower. It costs nothing")
    page.get_by_role("link", name="2.0 is 2.45× slower").click()
    assert moves(page)[NAME] == "6.00× slower"


def test_the_newest_release_is_chosen_unless_it_is_a_fifth_slower_and_its_cost_is_named(run):
    record({NAME: costs(1, 1, 1, 1, 2), OTHER: costs(1, 1, 1, 1, 0.6)}, paired=True)
    assert run("site").status == 0
    with serve_folder("site") as url, browse(f"{url}releases.html") as visit:
        said = visit.page.inner_text(".choice")
    assert said.startswith("Use demo 2.0, the newest.") and said.endswith(f"{NAME} is 2.00× slower than in 1.3.")


def test_a_move_is_given_no_cause_from_beyond_it_and_lacks_only_what_has_no_value(run):
    record({NAME: costs(1, 1, 1, 1), OTHER: costs(9, 0, 0, 1), "b.C.track_z(1)": costs(1, 0, 0, 1)}, paired=True)
    record({"b.C.track_z(1)": costs(0, 5, 5)}, machine="other", paired=True)
    find("a" * 40, "1.0", "1.3", 1 / 9, OTHER)
    assert run("site").status == 0
    with serve_folder("site") as url, browse(f"{url}upgrade.html?from=1.0&to=1.1") as visit:
        assert (visit.page.locator("a.cause").count(), [*moves(visit.page)]) == (0, [NAME, "b.C.track_z(1)"])
        assert visit.page.locator("#unmeasured li").all_text_contents() == [OTHER]
        assert "For 1, the values are too rough to tell." in visit.page.inner_text("#answer")


@pytest.fixture(scope="module")
def recorded_site(tmp_path_factory):
    """This repository's own history, under a sub-path."""
    www = tmp_path_factory.mktemp("www")
    assert cli.run(["site", "--root", str(REPOSITORY), "--out", str(www / "under/here")]) == 0
    with serve_folder(www) as url:
        yield f"{url}under/here/", www / "under/here"


def values_of(folder):
    """By benchmark and version, the row of the CSV."""
    with (folder / "values.csv").open() as file:
        return {(row["title"], row["version"]): row for row in csv.DictReader(file)}


@pytest.mark.slow
@pytest.mark.parametrize("package", ["e3nn-jax", "jax", "flax", "dm-haiku"])
def test_every_page_shows_the_numbers_of_the_csv(recorded_site, package):
    (url, folder), dots = recorded_site, "[...chart.querySelectorAll('.dot title')].map(dot => dot.textContent)"
    table = values_of(folder / package)
    shown = {key: quantity(float(row["value"]), row["unit"]) for key, row in table.items()}

    def factor(title, one, other):
        low, high = sorted(float(table[title, version]["value"]) for version in (one, other))
        return times(high / low)

    with browse(f"{url}{package}/charts.html") as visit:
        page = visit.page
        charts = page.eval_on_selector_all("svg", f"all => all.map(chart => [chart.ariaLabel, {dots}])")
        assert {(title, dot.split(": ")[0]): dot.split(": ")[1] for title, own in charts for dot in own} == shown

        page.goto(url)
        parts = (
            "['h4', '.what', '.what a', '.focus title', 'tbody td'].map(part => card.querySelector(part)?.textContent)"
        )
        cards = page.eval_on_selector_all(f"article[id^={package}-]", f"all => all.map(card => {parts})")
        assert cards
        for heading, what, title, on_chart, in_table in cards:
            after, before = re.search(r"(\S+) than in (\S+)", heading).groups()
            sizes = {re.search(r"[\d.]+×", text)[0] for text in (heading, on_chart or heading, in_table)}
            assert sizes == {factor(title, before, after)}
            assert f"from {shown[title, before]} to {shown[title, after]}." in what

        first, *_, last = dict.fromkeys(version for title, version in table if title == cards[0][2])
        page.goto(f"{url}upgrade.html?package={package}&from={first}&to={last}")
        both = [title for title, version in table if version == first and (title, last) in table]
        sizes = {title: size.split()[0].replace("none", "1.00×") for title, size in moves(page).items()}
        assert sizes == {title: factor(title, first, last) for title in both}

        page.goto(f"{url}{package}/index.html#/regressions")
        page.locator("#regressions-body tbody tr").first.wait_for()
        for title, _, versions, ratio, *_ in rows(page, "#regressions-body tbody tr"):
            title = title.removesuffix(" (not confirmed)")
            own, after = [version for name, version in table if name == title], versions.rpartition("..")[2]
            before = float(table[title, own[own.index(after) - 1]]["value"])
            assert float(ratio[:-1]) == pytest.approx(float(table[title, after]["value"]) / before, abs=0.006)

        page.locator("#regressions-body tbody a").first.click()
        lines = "$('#main-graph').data('plot')?.getData().flatMap(line => line.data.map(point => point[1]))"
        page.wait_for_function(f"{lines}?.length")
        values = [float(row["value"]) for row in table.values()]
        assert all(pytest.approx(drawn) in values for drawn in page.evaluate(lines) if drawn)
        assert (visit.errors, visit.outside) == ([], [])


@pytest.mark.slow
def test_the_front_page_leads_with_the_story_and_nothing_is_cut_off_on_a_phone(recorded_site):
    url, folder = recorded_site
    table = values_of(folder / "e3nn-jax")
    with browse(url, width=360, height=740) as visit:
        page = visit.page
        story = page.locator("section").first
        assert all(part in story.inner_text() for part in ("d936b214d", "250745782", "completes the repair"))
        header, *releases = rows(page, ".lead tr")
        assert header == ["release", "L = 0", "L = 1", "L = 2"] and len(releases) > 4
        for version, *cells in releases:
            own = (table[f"Haiku Linear, L={size}: gradient wrt x", version] for size in range(3))
            assert cells == [quantity(float(row["value"]), "seconds") for row in own]

        pages = ["index.html", "upgrade.html?package=jax&from=0.4.31", "releases.html", "jax/charts.html"]
        for name in (*pages, "jax/index.html", "flax/index.html#/regressions", f"e3nn-jax/index.html#{BACKWARD}"):
            page.goto(url + name, wait_until="networkidle")
            unfold(page)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
        assert (visit.errors, visit.outside) == ([], [])


def test_asvs_pages_show_one_line_across_hosts_and_a_click_opens_the_release(run):
    record({NAME: costs(1, 1)}, machine="old", paired=True)
    record({NAME: costs(0, 7, 7, 21)}, machine="slow", paired=True)
    record({OTHER: costs(1, 9)}, machine="slow")
    for path in Path("results/demo/slow").glob("*.json"):
        path.write_text(re.sub('"cpu": "[^"]*"', '"cpu": "abacus"', path.read_text()))

    assert run("site").status == 0

    with serve_folder("site") as url, browse(f"{url}demo/index.html#b.C.track_x?p-size=1") as visit:
        page, plot = visit.page, "$('#main-graph').data('plot')"
        page.wait_for_function(f"{plot}?.getData().some(line => line.data.length)")
        [line] = [line for line in page.evaluate(f"{plot}.getData().map(line => line.data)") if line]
        assert [value for _, value in line] == pytest.approx([7, 7, 7, 21], rel=0.01)
        machines = page.locator("#graphdisplay-state-params .btn").all_inner_texts()
        assert [re.sub(r"\d+", "N", name) for name in machines] == ["abacus, N cores", "abacus, N cores, rough values"]

        spot = page.evaluate(f"{plot}.pointOffset({{x: {line[-1][0]}, y: {line[-1][1]}}})")
        with page.expect_popup() as opened:
            page.click("#main-graph", position={"x": spot["left"] - 1, "y": spot["top"] + 1})
        opened.value.wait_for_load_state()
        assert [opened.value.input_value(f"[name={end}]") for end in ("from", "to")] == ["1.2", "1.3"]

        page.goto(f"{url}demo/index.html#/regressions")
        page.locator("#regressions-body tbody tr").first.wait_for()
        names = page.locator("#regressions-body tbody td:first-child").all_text_contents()
        assert set(names) == {NAME, f"{OTHER} (not confirmed)"}
        assert (visit.errors, visit.outside) == ([], [])


def test_a_culprit_that_was_partly_undone_within_its_step_has_the_size_of_the_step(run):
    record({NAME: costs(1, 2)}, paired=True)
    find("a" * 40, "1.0", "1.1", 8)
    assert run("site").status == 0
    assert set(re.findall(r"[\d.]+× slower", Path("site/index.html").read_text())) == {"2.00× slower"}


def test_an_explanation_names_its_benchmark_where_the_history_puts_another_first(run):
    record({NAME: costs(1, 2, 2, 2, 2), OTHER: costs(1, 3, 3, 3, 3)}, paired=True)
    steps = [StepName(name, "1.0", "1.1") for name in (NAME, OTHER)]
    found = find("a" * 40, "1.0", "1.1", 2, steps=steps, explanation=["It sorts twice."])
    FindingStore(Path(), "demo").save_reproducer(found, SCRIPT)

    assert run("site").status == 0

    title, _, text = Path("site/demo/reports/aaaaaaaaa.md").read_text().replace("\\", "").partition("\n")
    assert f'"{NAME}" is 2.00× slower' in title
    assert "- It sorts twice." in text and "3.00× slower" in text
    with serve_folder("site") as url, browse(url) as visit:
        card = visit.page.locator("#open article")
        assert card.get_attribute("data-benchmark") == OTHER
        assert f'Why: In "{NAME}": It sorts twice.' in card.inner_text()


def test_each_benchmark_of_a_finding_is_open_or_repaired_or_not_measured_by_itself(run):
    third = "b.C.track_z(1)"
    record({NAME: costs(1, 9, 1, 1, 1), OTHER: costs(1, 2, 2, 2, 2), third: costs(1, 3, 3)}, paired=True)
    steps = [StepName(name, "1.0", "1.1") for name in (NAME, OTHER, third)]
    find("a" * 40, "1.0", "1.1", 9, steps=steps, explanation=["It sorts twice."])

    assert run("site").status == 0

    with serve_folder("site") as url, browse(url) as visit:
        cards = {state: visit.page.locator(f"#{state} article") for state in ("repaired", "open", "not-shown")}
        assert [card.get_attribute("data-benchmark") for card in cards.values()] == [NAME, OTHER, third]
        assert ["It sorts twice." in card.text_content() for card in cards.values()] == [True, False, False]
        visit.page.goto(f"{url}upgrade.html?from=1.0&to=2.0")
        assert moves(visit.page) == {OTHER: "2.00× slower", NAME: "none"}


def test_text_stays_text(run):
    name, text = "b.C.track_x('<i>$(a)$</i>')", "</script><i>x</i>"
    record({name: costs(1, 9, 9, 9, 2), OTHER: costs(2, 2, 2, 2, 1)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9, name, subject=text, accepted=text, explanation=[text], command=text)

    assert run("site").status == 0

    with serve_folder("site") as url, browse(url) as visit:
        assert text in visit.page.locator("article.slower").text_content()
        assert "dep 1 → 2" in visit.page.locator("article.faster").text_content()
        for page in PAGES:
            visit.page.goto(url + page)
            unfold(visit.page)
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
    assert [(row[0], row[-1]) for row in listed] == [
        (NAME, [[None, 1, pytest.approx(1, rel=0.01), pytest.approx(9, rel=0.01)]])
    ]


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


def test_each_edit_of_asvs_scripts_finds_its_place():
    for name, old, _ in publishers.SCRIPT_EDITS:
        assert old in (Path(asv.__file__).parent / "www" / name).read_text(), old


def test_each_vendored_package_has_its_licence_and_is_what_asv_asks_for():
    vendor = Path(publishers.__file__).with_name("vendor")
    for folder in vendor.glob("*/"):
        notices = [path.read_text() for path in folder.iterdir() if path.suffix not in (".js", ".css")]
        assert re.search('Permission is hereby granted|"license": "MIT"', "".join(notices)), folder
    page = (Path(asv.__file__).parent / "www/index.html").read_text()
    for pattern in ("jquery-3*/*.js", "bootstrap-*/*.js", "bootstrap-*/*.css", "flot-orderbars-*/*.js"):
        assert base64.b64encode(hashlib.sha256(next(vendor.glob(pattern)).read_bytes()).digest()).decode() in page
