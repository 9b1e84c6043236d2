"""What a reader sees first, and how benchmarks and sizes are put."""

from dataclasses import replace

import pytest

from bisect_perf.model import Change, PinChange
from bisect_perf.model.samples import Inspected
from bisect_perf.report.advice import Upgrade
from bisect_perf.report.content import search_content
from bisect_perf.report.markdown import markdown
from bisect_perf.report.model import Culprit, EndComparison, PinnedEnvironment, Report
from bisect_perf.report.notes import BudgetRanOut
from bisect_perf.report.terminal import show
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import catalogue
from bisect_perf.workloads.printed import own_label, read_times
from bisect_perf.workloads.standalone import Standalone

RATE = Change("train.py: printed train rate", 2.0, (1.9, 2.1), 0.01, 0.02)
CULPRIT = Culprit(
    kind="dependency",
    package="engine",
    last_good_release="1",
    first_bad_release="2",
    changes=(RATE,),
    pins=(PinChange("helper", "5", "6"),),
    files=("engine/core.py",),
)
REPORT = Report(
    verdict="found",
    package=None,
    good="HEAD~1",
    bad="HEAD",
    culprits=(CULPRIT,),
    ends=(EndComparison(RATE.benchmark, "slower", replace(RATE, ratio=2.2, before=0.011, after=0.0242)),),
    titles={RATE.benchmark: "train.py: train rate"},
    rates=(RATE.benchmark,),
    recommended=(Upgrade("'engine>=3'"),),
    environments=tuple(PinnedEnvironment("abc", "3.11", (f"engine=={n}",), {}) for n in "12"),
)


def terminal(report, capsys):
    show(search_content(report))
    return capsys.readouterr().out


def test_the_answer_and_the_advice_come_first_and_the_lists_stay_in_the_files(capsys):
    text, filed = terminal(REPORT, capsys), markdown(search_content(REPORT))
    headline, _, heading, advice, *_ = text.splitlines()
    assert headline.endswith('2.00× slower in "train.py: train rate". The cause is engine 1 → 2.')
    assert (heading, advice.split()[:3]) == ("What to do", ["Upgrade", "to", "'engine>=3',"])
    for detail in ("helper 5 → 6", "engine/core.py", "engine==2", RATE.benchmark):
        assert (detail in text, detail in filed) == (False, True)
    assert filed.startswith("# engine 1 → 2: 2.00× slower")
    assert "At HEAD\\~1: Python" in filed and "At HEAD: Python" in filed


def test_one_change_has_one_size_and_a_rate_is_a_rate(capsys):
    text = terminal(REPORT, capsys)
    assert "100/s  50.0/s  2.00× slower" in text and "2.2" not in text
    further = replace(REPORT, ends=(EndComparison(RATE.benchmark, "slower", replace(RATE, ratio=5.0)),))
    assert terminal(further, capsys).count("5.00× slower") == 2


def test_before_and_after_agree_with_the_ratio():
    assert Change("run", 2.0, (1.9, 2.1), 3.0, 6.6).agreeing().after == 6.0


def test_a_search_that_was_stopped_says_so_first_and_beside_each_number(capsys):
    ends = (EndComparison(RATE.benchmark, "unclear", RATE, "budget"),)
    stopped = replace(REPORT, verdict="inconclusive", culprits=(), ends=ends, notes=(BudgetRanOut(90),), recommended=())
    lines = terminal(stopped, capsys).splitlines()
    assert ("--budget of 1 min 30 s" in lines[3], lines[-1].endswith("unclear: --budget ran out")) == (True, True)


@pytest.mark.parametrize(
    ("lines", "labels"),
    [
        (["fit took 0.4 s"], ["fit"]),
        (["train n=100 loss=0.3 step_time=4.1ms"], ["step_time n=100"]),
        (
            [f"train step={n} loss=0.3 step_time=4.1ms" for n in range(6)],
            ["step_time (first call)", "step_time (later calls)"],
        ),
        (["train: 100%|##########| 100/100 [00:01<00:00, 53.10it/s]"], ["train rate on the progress bar"]),
    ],
)
def test_a_printed_time_takes_its_own_label(lines, labels):
    assert [own_label(key, read.line) for key, read in read_times("\n".join(lines)).items()] == labels


def test_each_built_in_benchmark_has_a_title_of_its_own():
    titles = {
        name: catalogue.title(details, name)
        for details in catalogue.describe(Cache())
        for name in catalogue.full_names(details)
    }
    assert titles["e3nn_jax_linear.HaikuLinear.track_grad_x_run(2)"] == "Haiku Linear, L=2: gradient wrt x"
    assert titles["flax_vit.ReshapeViT.track_forward_compile('tiny16')"].endswith("tiny16: compiling the forward pass")
    assert len({*titles.values()}) == len(titles)


def test_a_reproducer_asks_only_for_what_it_reads():
    code = "load('data/x.csv'); h5('weights.h5'); save('runs/latest')"
    script = Standalone({"train.py": code}, ["python"], ["data", "runs", "weights.h5", "lib/NOTES.md", "lib/table.txt"])
    seen = Inspected(None, "", inputs=("data/x.csv", "lib/table.txt"), outputs=("runs/latest/log",))
    assert script.as_inspected([seen]).beside == ["data", "weights.h5", "lib/table.txt"]
