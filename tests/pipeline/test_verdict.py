"""`no-change` is earned: the rules on samples that are made up, and then through the commands."""

from functools import partial
from pathlib import Path

import pytest

from bisect_perf import Options, compare
from bisect_perf.measure.comparable import comparable
from bisect_perf.model import Point, Revision
from bisect_perf.model.samples import Measured, OverLimit, Printed, Skipped, SwallowedError
from bisect_perf.pipeline.verdict import decide
from bisect_perf.report.notes import Doubt, LateInput
from bisect_perf.search.compare import Comparison
from bisect_perf.search.findings import Answer
from bisect_perf.workloads.protocol import Selection

ENDS = [Point("3.11", revision=Revision("demo", version)) for version in ("1.0", "2.0")]
NOISY = "import random, time, demo\nn = lambda x: x * random.uniform(0.99, 1.01)\n"
FINE, STOPPED = partial(Measured, value=1.0), partial(OverLimit, value=1.0)
CERTAIN, EXPECTED = (partial(FINE, swallowed=(SwallowedError("ValueError", "broken", each),)) for each in (True, False))


@pytest.mark.parametrize(
    ("good", "bad", "searched", "doubt"),
    [
        (FINE, FINE, True, None),
        (FINE, None, False, "no value at 2.0 (it is absent"),
        (partial(Skipped, why="skipped: too old"), FINE, False, "no value at 1.0 (skipped: too old)"),
        (FINE, STOPPED, True, None),
        (STOPPED, STOPPED, False, "timeouts on both versions"),
        (EXPECTED, FINE, False, "1.0 is no baseline, because it went on after a failure: ValueError"),
        (FINE, EXPECTED, True, "At 2.0, the reproducer goes on after a failure"),
        (CERTAIN, CERTAIN, True, "At both versions"),
        (EXPECTED, EXPECTED, True, None),
        (*(partial(FINE, printed=Printed("", among=count)) for count in (2, 3)), False, "cannot be matched"),
    ],
)
def test_what_cannot_be_compared_is_a_doubt(good, bad, searched, doubt):
    samples = [make(end, "a") for end, make in zip(ENDS, (good, bad), strict=True) if make]
    selection = comparable(Selection(("a", "b")), [*samples, *(FINE(end, "b") for end in ENDS)], ENDS)
    assert ("a" in selection.benchmarks) == searched
    assert [doubt in str(note) for note in selection.notes if isinstance(note, Doubt)] == ([True] if doubt else [])


@pytest.mark.parametrize(
    ("verdicts", "fixes", "doubts", "out_of_time", "expected"),
    [
        (["same", "faster"], False, [], False, "no-change"),
        (["same", "slower"], True, [], False, "no-change"),
        (["same", "slower"], False, [], False, "inconclusive"),
        (["same", "faster"], True, [], False, "inconclusive"),
        (["same", "unclear"], False, [], False, "inconclusive"),
        (["same"], False, [LateInput()], False, "inconclusive"),
        (["same"], False, [], True, "inconclusive"),
        ([], False, [], False, "inconclusive"),
    ],
)
def test_no_change_needs_everything_bounded_and_anything_less_has_a_reason(
    verdicts, fixes, doubts, out_of_time, expected
):
    ends = [Comparison(str(number), verdict, None) for number, verdict in enumerate(verdicts)]
    verdict, reasons = decide(Answer(tuple(ends), out_of_time=out_of_time), fixes, doubts)
    assert (verdict, bool(reasons)) == (expected, expected == "inconclusive")


@pytest.fixture
def gate(index, run):
    def gate(before, after, script, *options):
        index.publish("demo", "1.0", before)
        index.publish("demo", "2.0", after)
        Path("use.py").write_text(script)
        return run("compare", "demo", "1.0", "2.0", "--script", "use.py", *options)

    return gate


def test_a_time_that_is_renamed_at_one_end_does_not_pass_the_gate(gate):
    script = NOISY + "print(f'load: {n(50)} ms')\nprint(f'{demo.LABEL}: {n(400)} ms')\n"
    outcome = gate("LABEL = 'dense'", "LABEL = 'sparse'", script)
    assert (outcome.status, outcome.report["verdict"]) == (3, "inconclusive")
    assert '"use.py: dense": no value at 2.0' in outcome.out
    assert outcome.err.index('reading "use.py: load"') < outcome.err.index("comparing")


@pytest.mark.slow
def test_a_slowdown_outside_the_printed_time_is_seen_by_the_whole_process(gate):
    outcome = gate("", "import atexit, time\natexit.register(time.sleep, 0.4)", NOISY + "print(f'solve: {n(1)} ms')\n")
    assert outcome.status == 1
    assert [change["benchmark"] for change in outcome.report["culprits"][0]["changes"]] == ["use.py: process wall"]
    assert "do not cover" in outcome.out


@pytest.mark.slow
@pytest.mark.every_process
def test_with_metric_printed_a_slower_process_is_only_a_note(gate):
    outcome = gate("", "import time\ntime.sleep(1)", "import demo\nprint('took 1.000 s')", "--metric=printed")
    assert (outcome.status, "--metric wall searches that" in outcome.out) == (0, True)


@pytest.mark.slow
def test_a_printed_result_is_no_time(gate):
    outcome = gate(
        "LOSS = 0.001", "LOSS = 0.003", "import demo, time\ntime.sleep(0.05)\nprint(demo.LOSS)\n", "--min-change=100"
    )
    assert (outcome.status, [end["benchmark"] for end in outcome.report["ends"]]) == (0, ["use.py: wall"])
    assert "`0.001` is not read as a time: it is the same in every process" in outcome.out


@pytest.mark.slow
def test_a_line_that_the_package_adds_is_not_compared_with_one_of_the_scripts(gate):
    outcome = gate("", "print('took 0.900 s')", "import demo\nprint('took 0.100 s')\nprint('took 0.300 s')\n")
    assert (outcome.status, outcome.report["culprits"]) == (3, [])


@pytest.mark.timed
def test_a_hang_is_found_even_when_the_timeout_is_barely_above_the_usual_time(gate):
    outcome = gate("import time\ntime.sleep(0.7)", "import time\ntime.sleep(600)", "import demo", "--timeout=0.95")
    assert outcome.status == 1
    assert outcome.report["culprits"][0]["changes"][0]["ratio"] > 2


@pytest.mark.slow
def test_the_commit_that_repairs_a_swallowed_failure_is_not_blamed_for_the_time_that_it_restores(project, search):
    Path("cost.py").write_text(
        "import demo\ntry:\n    cost = demo.work.cost()\nexcept OSError:\n    cost = 1\nprint('took', cost, 's')\n"
    )
    working = {"demo/work.py": "import demo\ndef cost():\n    return demo.COST\n"}
    good = project.commit(files=working)
    guilty = project.commit(factor=3)
    project.commit(files={"demo/work.py": "def cost():\n    raise OSError('broken')\n"})
    project.commits(2)
    project.commit(files=working)
    outcome = search("--seed", "7", good=good)
    assert (outcome.commits, outcome.report["seed"]) == ([guilty], 7)
    assert "--seed 7" in outcome.report["command"]
    assert "OSError, caught at cost.py:4" in outcome.report["skipped"][0]["reason"]


def test_the_seed_chooses_the_coins(project):
    project.commit(factor=3)
    options = (Options(script=Path("cost.py"), fresh=True, seed=seed) for seed in (1, 1, 2))
    orders = [[s.point for s in compare(str(project.folder), "HEAD~", "HEAD", each).samples] for each in options]
    assert orders[0] == orders[1] != orders[2]
