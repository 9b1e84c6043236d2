"""What a report looks like, against the files in `data/golden`."""

import io
from pathlib import Path

import pytest
from rich.console import Console

from bisect_perf.model import Change, PinChange
from bisect_perf.report.advice import PinFast
from bisect_perf.report.content import search_content
from bisect_perf.report.markdown import markdown
from bisect_perf.report.model import (
    Culprit,
    EndComparison,
    PinnedEnvironment,
    Reduction,
    Report,
    SkippedRevision,
    Unresolved,
)
from bisect_perf.report.notes import DependencyMoved
from bisect_perf.report.terminal import show

GOLDEN = Path(__file__).parents[1] / "data" / "golden"
RUN = Change("solve.track_run(2)", 30.4, (28.0, 33.5), 0.0019, 0.0578)
REPORT = Report(
    verdict="found",
    package="demo",
    good="1.0",
    bad="2.0",
    culprits=(
        Culprit(
            kind="commit",
            package="demo",
            last_good_release="1.1",
            first_bad_release="1.2",
            commit="ab" * 20,
            subject="Drop the `*_list` | <cache> (#35)",
            pull_request="https://example.org/demo/pull/35",
            changes=(RUN,),
            reduction=Reduction(
                patch="--- a/demo.py\n+++ b/demo.py\n@@ -1,2 +1 @@\n-x = sort(x)  # ```\n return x\n",
                changes=1,
                of=12,
                ratio=0.04,
                interval=(0.035, 0.05),
                applies_to="2.0",
                lines=1,
                benchmark=RUN.benchmark,
                outputs="unknown",
            ),
        ),
        Culprit(
            kind="dependency",
            package="engine",
            last_good_release="3.0",
            first_bad_release="3.1",
            candidates=("cd" * 20, "ef" * 20),
            pins=(PinChange("engine", "3.0", "3.1"),),
            changes=(Change("solve.track_compile(2)", 40, (35.0, None), 1.5, 60),),
        ),
    ),
    ends=(EndComparison(RUN.benchmark, "slower", RUN), EndComparison("solve.track_memory(2)", "unclear", None)),
    unresolved=(Unresolved("solve.track_compile(2)", 1.4),),
    skipped=(SkippedRevision("1.3", "1.3 cannot be built"),),
    notes=(DependencyMoved("helper", "2.1", "2.0"),),
    recommended=(PinFast("'demo<1.2'"),),
    environments=(PinnedEnvironment("1.0", "3.11", ("engine==3.0",), {}),),
    command="bisect-perf demo 1.0 2.0",
    machine="Some processor, 2 cores",
    scripts={"step": "print('both ends')\n"},
    runs=61,
    seconds=125,
)


def terminal(report):
    show(search_content(report), Console(file=(text := io.StringIO()), width=40, color_system=None))
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "render"),
    [
        ("report.txt", terminal),
        ("report.md", lambda report: markdown(search_content(report))),
        ("report.json", Report.to_json),
    ],
)
def test_each_format(name, render):
    assert render(REPORT) == (GOLDEN / name).read_text()
