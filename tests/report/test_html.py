import base64
import re
from datetime import date
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bisect_perf import Options, deps, find
from bisect_perf.model import Point, Revision
from bisect_perf.model.samples import Failed, Measured, OverLimit
from bisect_perf.report.content import plots
from bisect_perf.report.document import Bullets, Detail, Diff, Heading, Paragraph, Source, Table, Tick
from bisect_perf.report.html import html
from bisect_perf.report.markdown import markdown
from bisect_perf.report.model import HistoryPosition
from browser import browse
from projects import printing

MARKUP = "</h2><script>document.title='x'</script><img src=x onerror=alert(1)> **b** $\\frac$ {{ 7*7 }} &amp;"
SVG = "{http://www.w3.org/2000/svg}"


def drawings(page):
    return [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall(r"svg\+xml;base64,([^\"]+)", page)]


def dots(drawing):
    groups = (group for group in drawing.iter(f"{SVG}g") if group.get("id") in ("search", "confirm", "timeout"))
    return sum(len(list(group.iter(f"{SVG}use"))) for group in groups)


@pytest.mark.slow
def test_a_search_in_the_browser(run, project, index):
    project.release("1.0", index)
    slow = f"import time\nFACTOR = 9\ntime.sleep(0.3)  # {MARKUP} {'long ' * 30}\n"
    culprit = project.commit(MARKUP, files={"demo/slow.py": slow})
    project.release("1.1", index)
    outcome = run("demo", "1.0", "1.1", "--repo", project.folder, "--script", "cost.py", "--out", "out", "--reduce")
    assert outcome.commits == [culprit]

    [drawing] = drawings(Path("out/report.html").read_text())
    assert dots(drawing) == outcome.report["runs"] - 2  # The inspections of the ends have no time.
    assert {"1.0", "1.1", culprit[:9], "1"} <= {text.text for text in drawing.iter(f"{SVG}text")}
    with browse(Path("out/report.html").resolve().as_uri()) as visit:
        page = visit.page
        assert page.title() == page.inner_text("h1")
        assert page.title().startswith("demo 1.0 → 1.1: ")
        assert page.locator(page.locator("nav a").first.get_attribute("href")).inner_text().startswith("1. ")
        headings = page.locator("h2").all_inner_texts()
        assert (headings[0], headings[1].partition("slower: ")[2]) == ("What to do", f"demo {culprit[:9]} {MARKUP}")
        assert {"Every run", f"In detail: 1. {culprit[:9]}", "How it was measured"} <= set(headings)
        assert MARKUP in page.inner_text(".diff:has(figcaption)")
        assert page.get_attribute(".flame p:text-is('demo/slow.py')", "title").endswith("of which 100% is new")
        assert page.inner_text(".source mark") == "changed line"
        assert (page.locator("script").count(), page.locator("img").count()) == (0, 1)
        assert page.evaluate("document.querySelector('img').naturalWidth") > 0
        for width in (1280, 320):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (visit.errors, visit.outside) == ([], [])


def test_text_stays_text_and_only_web_addresses_are_links():
    secret = "https://me:hunter2@example.org/x"
    detail = Detail((Diff(MARKUP, f"+{MARKUP}\n {secret}"), Source(MARKUP, MARKUP, "", "", (Source(MARKUP, secret),))))
    parts = [
        Heading(MARKUP, 1),
        Paragraph(secret, "javascript:alert(1)"),
        Bullets((MARKUP,)),
        Table((MARKUP,), ()),
        detail,
    ]
    page = html(parts)
    for absent in ("<script", "<img", "<a ", "hunter2", "49"):
        assert absent not in page.partition("</style>")[2]
    assert markdown([detail]).strip() == ""


def test_many_benchmarks_share_a_last_plot_that_loses_no_sample():
    points = [Point("3.11", revision=Revision("demo", str(version))) for version in range(60)]
    history = [
        HistoryPosition((point,), Tick(MARKUP if not at else str(point), True, (1,) * (at == 31)))
        for at, point in enumerate(points)
    ]
    names = [f"b{number}" for number in range(9)]
    samples = [
        (OverLimit if at == 59 else Measured)(point, name, at) for at, point in enumerate(points) for name in names
    ]
    drawn = drawings(html([Detail(tuple(plots([*samples, Failed(points[0], "b0", "no")], history, names)))]))
    assert (len(drawn), sum(map(dots, drawn))) == (6, len(samples))
    assert "31" in {text.text for text in drawn[0].iter(f"{SVG}text")}


def labels(report):
    return [stop.tick.label for stop in report.history]


@pytest.mark.parametrize("tag", ["v{}", pytest.param(None, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_commits_lie_between_their_releases(project, index, tag):
    release = partial(project.release, index=index, tag=tag, day=date.today().isoformat())
    commits = [release("1.0"), project.commit(), release("1.9")]
    commits += [project.commit(), project.commit(factor=9), project.commit(), release("1.10")]
    options = Options(script=Path("cost.py"), repo=str(project.folder), explain=False, advice=False)
    report = find("demo", "1.0", "1.10", options)
    shown, history = labels(report), project.git("log", "--reverse", "--abbrev=9", "--format=%h").split()
    assert [label for label in shown if "." not in label] == [commit for commit in history if commit in shown]
    marks = ["1.0", "1.9", commits[3][:9], commits[4][:9], "1.10"]
    assert [label for label in shown if label in marks] == marks
    assert [stop.tick.label for stop in report.history if stop.tick.culprits] == [commits[4][:9]]


def test_upgrades_are_in_the_order_of_the_search(index):
    for name, costs in (("one", (1, 1)), ("two", (1, 9))):
        for version, cost in zip(("1.0", "2.0"), costs, strict=True):
            index.publish(name, version, f"COST = {cost}\n")
    Path("cost.py").write_text(printing("one", "two"))
    Path("good.txt").write_text("one==2.0\ntwo==1.0\n")
    Path("bad.txt").write_text("one==1.0\ntwo==2.0\n")
    report = deps("good.txt", "bad.txt", Options(script=Path("cost.py"), explain=False, advice=False))
    assert (labels(report)[0], labels(report)[-2:]) == ("start", ["one 1.0", "two 2.0"])
    assert [stop.tick.label for stop in report.history if stop.tick.culprits] == ["two 2.0"]
