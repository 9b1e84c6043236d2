"""Whatever was found, a report does not contradict itself, in any format."""

import html as entities
import io
import json
import random
import re
from dataclasses import replace

import pytest
from rich.console import Console

from bisect_perf.model import Change, PinChange, Revision
from bisect_perf.report.content import compare_content, search_content
from bisect_perf.report.explanation.summary import summary
from bisect_perf.report.html import html
from bisect_perf.report.markdown import markdown
from bisect_perf.report.model import Culprit, EndComparison, Facts, Report, SkippedRevision, Unresolved
from bisect_perf.report.terminal import show

RATIOS = {"slower": 3.0, "faster": 0.3, "same": 1.0, "unclear": 1.15}
BENCHMARKS = ("use.py: took", "use.py: process wall", "use.py: process cpu")
# The first phrase of each pair denies the second.
CONTRADICTIONS = [
    (r"may lie in", r"points to|the cause is in|with no commit of"),
    (r"First released", r"shipped earlier|another commit|not searched|No tag|shipped only"),
    (r"[Rr]eleased in", r"shipped only|Commits that may|Several changes|no single commit|Suspected"),
    (r"Suspected so far, but not confirmed", r"(down|up) is confirmed|change comes with|Several changes"),
    (r"Several changes", r"no single commit"),
    (r"1\. [\d.]+× faster", r"slower gradually|does harm|slowdown is confirmed"),
    (r"1\. [\d.]+× slower", r"faster gradually|It helps|speed-up is confirmed"),
    (r"no slowdown of 20% or more(?! in)", r"–[\d.]+× +(slower|unclear)"),
    (r"no speed-up of 20% or more(?! in)", r"–[\d.]+× +(faster|unclear)"),
]


def change(benchmark, ratio):
    return Change(benchmark, ratio, (0.9 * ratio, 1.1 * ratio), 1.0, ratio)


def explanation(runtime):
    totals = [{"name": "operations", "unit": "", "before": 9, "after": 9}]
    found = {
        "benchmark": BENCHMARKS[0],
        "sides": ["1.0", "1.1"],
        "slower": "after",
        "window": "first",
        "phase": "execution",
        "phases": {},
        "counts": [],
        "traps": [],
        "hunks": [],
        "notes": [],
        "program": {"same": True, "totals": totals, "kinds": [], "sites": []},
        **({"runtime": runtime} if runtime else {}),
    }
    return {**found, "summary": summary(found)}


def generated_culprit(chance, changes):
    """A commit, a range or a dependency, with any of the facts that its kind can have."""

    def maybe(value, otherwise=None):
        return value if chance.random() < 0.5 else otherwise

    kind = chance.choice(["commit", "range", "dependency"] if changes else ["range", "dependency"])
    releases = {"last_good_release": maybe("1.0"), "first_bad_release": maybe("1.2")}
    facts = Facts(may_have_it=maybe(("1.1a1 (pre-release)",), ()))
    culprit = Culprit(kind=kind, package="demo", changes=changes, **releases)
    if kind == "commit":
        facts = replace(facts, shipped_early=maybe(("1.1 (yanked)",), ()), backports=maybe(("1.0.1",), ()))
        return replace(culprit, commit="ab" * 20, subject="Slow down", facts=facts, explanation=explanation(None))
    facts = replace(
        facts, gradual=maybe(True, False), moved_with=maybe(("engine", "other")[: chance.randint(1, 2)], ())
    )
    if kind == "range":
        culprit = replace(culprit, candidates=() if facts.moved_with else ("cd" * 20,) * chance.randrange(3))
        facts = replace(facts, obstacle=maybe("demo is compiled."), unproven=bool(culprit.candidates))
    elif facts.moved_with:
        facts = replace(facts, needs=maybe((PinChange("third", "1", "2"),), ()))
    else:
        facts = replace(facts, cleared=maybe(Revision("leader", "3.0")))
    runtime = "demo" if facts.cleared else "engine" if facts.moved_with else None
    # The explanation comes last, as it does in a search.
    return replace(replace(culprit, facts=facts), explanation=maybe(explanation(maybe(runtime)), {}) if changes else {})


def generated_report(seed):
    chance = random.Random(seed)
    verdict, fixes = chance.choice(["found", "found", "no-change", "inconclusive"]), chance.random() < 0.4
    sought = "faster" if fixes else "slower"
    verdicts = [sought if verdict == "found" else "same", *chance.choices(list(RATIOS), k=chance.randrange(3))]
    ends = tuple(
        EndComparison(name, each, change(name, RATIOS[each])) for name, each in zip(BENCHMARKS, verdicts, strict=False)
    )
    left = [chance.choice([0.5, 2.0])] if verdict != "no-change" and chance.random() < 0.5 else []
    return Report(
        verdict=verdict,
        package="demo",
        good="1.0",
        bad="2.0",
        fixes=fixes,
        culprits=(generated_culprit(chance, (ends[0].change,)),) if verdict == "found" else (),
        narrowed=generated_culprit(chance, ()) if verdict == "inconclusive" and chance.random() < 0.5 else None,
        ends=ends,
        unresolved=tuple(Unresolved(BENCHMARKS[0], ratio) for ratio in left),
        skipped=(SkippedRevision("1.3", chance.choice(["", "It cannot\nbe built."])),),
        command="bisect-perf demo 1.0 2.0",
    )


def terminal(parts):
    show(parts, Console(file=(text := io.StringIO()), color_system=None))
    return text.getvalue()


def markdown_text(parts):
    return re.sub(r"\\(.)|[|]", lambda match: match[1] or "", markdown(parts))


def html_text(parts):
    body = html(parts).partition("</style>")[2].replace("<wbr>", "")
    return entities.unescape(re.sub(r"<[^>]*>", " ", body))


@pytest.mark.parametrize(("render", "reports"), [(terminal, 150), (markdown_text, 400), (html_text, 30)])
def test_no_report_contradicts_itself(render, reports):
    for seed in range(reports):
        report = generated_report(seed)
        text = " ".join(render(list(search_content(report))).split())
        for pair in CONTRADICTIONS:
            assert not all(re.search(phrase, text) for phrase in pair), (seed, pair, text)
        assert "None" not in text
        assert "among 1 " not in text

        sought = "faster" if report.fixes else "slower"
        changed = sum(end.verdict == sought for end in report.ends)
        if changed and report.verdict == "inconclusive":
            assert f"{sought} in {changed} of" in text, (seed, text)
        for left in report.unresolved:
            assert f"a further change: about 2.00× {'slower' if left.ratio > 1 else 'faster'}" in text, (seed, text)
        for culprit in report.culprits:
            assert ("Several changes" in text) == culprit.facts.gradual, (seed, text)
            assert ("points to" in text) == ("runtime" in culprit.explanation), (seed, text)
            assert ("measured only together" in text) == bool(culprit.facts.moved_with), (seed, text)
            [stored] = json.loads(report.to_json())["culprits"]
            assert "facts" not in stored
            assert all(note in text for note in stored["notes"]), (seed, text)


def test_the_generated_reports_hold_both_sides_of_every_contradiction():
    """Otherwise a change of wording would leave the test above with nothing to find."""
    texts = [markdown_text(search_content(generated_report(seed))) for seed in range(400)]
    assert [each for pair in CONTRADICTIONS for each in pair if not any(re.search(each, t) for t in texts)] == []


def test_the_gates_headline_counts_the_rows_of_its_table():
    for report in (each for each in map(generated_report, range(100)) if each.verdict == "found"):
        headline, table, *_ = compare_content(report)
        verdict, number, rows = re.search(r"(\w+) in (\d) of (\d)", headline.text).groups()
        assert ([row[-1] for row in table.rows].count(verdict), len(table.rows)) == (int(number), int(rows))


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (1, 1, "The two programs differ, but not in size."),
        (2, 1, "Now the program has 1 operation in place of 2."),
        (9, 90, "Now the program has 90 operations in place of 9."),
    ],
)
def test_a_programs_size_is_given_as_a_cause_only_if_it_changed(before, after, said):
    totals = [{"name": "operations", "unit": "", "before": before, "after": after}]
    found = explanation(None) | {"program": {"same": False, "totals": totals, "kinds": [], "sites": []}}
    assert summary(found) == [said]
