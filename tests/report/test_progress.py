"""What a person reads while waiting, on a made-up clock, and the report's notes on the ends."""

import io
from dataclasses import replace
from types import SimpleNamespace

import pytest
from rich.console import Console

from bisect_perf.model import Change, Line, Outlook, Point, Revision
from bisect_perf.model.samples import Failed, Measured
from bisect_perf.pipeline.conclusion import timing
from bisect_perf.pipeline.events import ProgressReporter
from bisect_perf.pipeline.verdict import decide, notes_on_ends
from bisect_perf.report import progress as module
from bisect_perf.report.content import compare_content, search_content
from bisect_perf.report.markdown import markdown
from bisect_perf.report.model import EndComparison, Report
from bisect_perf.search.compare import Comparison
from bisect_perf.search.findings import Answer
from bisect_perf.search.requests import Event, Settings

A, B, C = (Point("3.11", revision=Revision("demo", commit=letter * 40)) for letter in "abc")
OLD, NEW = (Point("3.11", revision=Revision("demo", version)) for version in ("1.0", "1.1"))
WIDE, NARROW = Outlook((A, C), 16, 1.5, 20), Outlook((A, B), 8, 1.5, 10)


class Watched:
    """A `Progress` whose processes take two seconds each."""

    def __init__(self, monkeypatch, width=None):
        self.now, self.live, self._text = 0.0, [], io.StringIO()
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: self.now))
        status = width and SimpleNamespace(update=lambda text: self.live.append(text.__rich__().plain))
        self.progress = module.Progress(Console(file=self._text, width=width, color_system=None), status)

    def run(self, outlook, processes=1, error=""):
        for _ in range(processes):
            self.progress.measuring("bisecting", outlook)
            self.now += 2
            self.progress.measured("bisecting", [Failed(A, "run", error) if error else Measured(A, "run", 0.5)])

    @property
    def lines(self):
        return self._text.getvalue().splitlines()


def test_a_log_gets_each_new_range_and_otherwise_a_line_in_ten_seconds(monkeypatch):
    watched = Watched(monkeypatch)
    for outlook, processes in ((WIDE, 1), (NARROW, 1), (WIDE, 1), (NARROW, 4), (Outlook(), 5)):
        watched.run(outlook, processes)
    narrow = "bisecting · 8 candidates left in aaaaaaaaa..bbbbbbbbb · 1.50× so far · perhaps {} s more for this"
    assert watched.lines == [
        "[ 0:00] bisecting · 16 candidates left in aaaaaaaaa..ccccccccc · 1.50× so far",
        f"[ 0:02] {narrow.format(20)}",
        f"[ 0:12] {narrow.format(10)}",
        "[ 0:22] bisecting · 11 runs · aaaaaaaaa: 500 ms",
    ]


def test_the_live_line_names_what_is_tried_and_counts_down_while_a_process_runs(monkeypatch):
    watched, old = Watched(monkeypatch, 200), Point("3.11", (("jax", "1"), ("tqdm", "1")))
    watched.run(Outlook((old, old.repinned({"jax": "2", "tqdm": "2"})), 2, None, 30, (old.repinned({"jax": "2"}),)), 2)
    before = watched.progress.__rich__().plain
    watched.now += 20
    assert "trying jax 2 ·" in before and "perhaps 60 s" in before
    assert "perhaps 40 s" in watched.progress.__rich__().plain


def test_a_failure_is_logged_once(monkeypatch):
    watched = Watched(monkeypatch)
    watched.run(Outlook(), 3, error="Traceback\nValueError: out of range")
    assert watched.lines == ["[ 0:00] bisecting", "[ 0:02]   aaaaaaaaa: ValueError: out of range"]


@pytest.mark.parametrize("width", [30, 80, 120])
def test_a_terminal_keeps_only_stages_and_its_live_line_fits(monkeypatch, width):
    watched = Watched(monkeypatch, width)
    watched.run(WIDE, 2)
    assert watched.lines == ["[ 0:00] bisecting"]
    assert len(watched.live[-1]) <= width - 2
    assert ("40 s more" in watched.live[-1], "aaaaaaaaa" in watched.live[-1]) == (width > 30, width > 80)


@pytest.mark.parametrize(
    ("event", "text"),
    [
        (Event("confirmed", (A, B), "run", 2.0), 'demo bbbbbbbbb "Slow down" (in 1.1), 2.00× in run'),
        (Event("suspect", (A, B, C), "run"), "demo aaaaaaaaa..ccccccccc (in 1.1), in run"),
        (Event("undone", (OLD, NEW), "run", 2.0), "demo 1.0 → 1.1 is cancelled by a later change"),
        (Event("cleared", (A, A.repinned({"x": "2"})), "run"), "x absent → 2 did not hold up on new samples"),
        (Event("suspect", (A, replace(A, python="3.12")), "run"), "python 3.11 → 3.12, in run"),
    ],
)
def test_an_event_names_what_moved(event, text):
    history = SimpleNamespace(commit=lambda sha: SimpleNamespace(subject="Slow down"))
    told, packages = [], {"demo": SimpleNamespace(history=lambda: history)}
    reporter = ProgressReporter(packages, lambda before, after: Line((A, B, C)), lambda *line: told.append(line))
    reporter.refine(OLD, NEW)
    reporter.hear(event)
    assert told == [(event.state, text)]


@pytest.mark.parametrize("content", [search_content, compare_content])
def test_a_report_says_how_each_benchmark_was_timed(content):
    def text(*taken):
        samples = [Measured(A, name, 1.0, method=way) for name, way in taken]
        ends = tuple(EndComparison(name, "same", None) for name in "ab")
        report = Report(verdict="no-change", package="x", good="1", bad="2", ends=ends, timing=timing("ab", samples))
        return markdown(content(report))

    assert text(("a", "slices"), ("b", "in turn"), ("b", "slices"), ("c", "in turn")).count("was timed against") == 2
    mixed = text(("a", "in turn"), ("b", "side by side"))
    assert "a was timed one process at a time" in mixed and "b was timed with both versions running" in mixed


@pytest.mark.parametrize(
    ("verdict", "ratio", "reach", "fixes", "flag"),
    [
        ("same", 1.07, 1.02, False, 5),
        ("same", 1.07, 1.05, False, None),
        ("same", 1.07, 1.02, True, None),
        ("same", 1 / 1.15, 1.02, True, 11),
        ("same", 1 / 1.15, 1.02, False, None),
        ("slower", 1.5, 1.02, False, None),
    ],
)
def test_a_smaller_difference_is_mentioned_only_if_it_is_clear(verdict, ratio, reach, fixes, flag):
    end = Comparison("run", verdict, Change("run", ratio, (ratio / reach, ratio * reach)))
    notes = notes_on_ends(Answer((end,)), Settings(fixes=fixes))
    assert [str(note).rpartition("--min-change ")[2] for note in notes] == ([f"{flag}."] if flag else [])


def test_a_benchmark_that_was_left_unproven_gets_a_note_and_earns_no_all_clear():
    verdict, [doubt] = decide(Answer((Comparison("run", "unclear", None, "unproven"),)), False, [])
    assert (verdict, "no slower" in str(doubt), "`compare`" in str(doubt)) == ("inconclusive", True, True)
