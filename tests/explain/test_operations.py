"""Naming operations and confirming a reproducer, on profiles and texts that XLA could have given."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from bisect_perf.errors import MeasureError
from bisect_perf.explain import reproducer
from bisect_perf.explain.contrast import Contrast
from bisect_perf.explain.operations import guilty, slowest
from bisect_perf.measure.inspection.observation import (
    Executions,
    Lowering,
    Observation,
    Origin,
    Profile,
    TimedOperation,
    WindowCosts,
)
from bisect_perf.measure.inspection.sources import Frame, Sources, Suspects
from bisect_perf.measure.probing import Limits
from bisect_perf.model import Point
from bisect_perf.model.environment import Environment
from bisect_perf.probe.inspection import hlo
from bisect_perf.probe.inspection.operations import _largest_inside, fitted, step_times
from bisect_perf.probe.inspection.stablehlo import anonymous
from bisect_perf.report.explanation.summary import operation_text
from bisect_perf.system.budget import Budget

HLO = """HloModule jit_f

%fused (p: f32[900]) -> f32[900] {
  %p = f32[900]{0} parameter(0)
  %write = f32[900]{0} dynamic-update-slice(%p, %p), metadata={op_name="jit(f)/bisect_perf_1/while/bisect_perf_2/set"}
  ROOT %sine = f32[900]{0} sine(%write), metadata={op_name="jit(f)/bisect_perf_1/while/bisect_perf_3/sin"}
}

%turn (state: (s32[], f32[900])) -> (s32[], f32[900]) {
  %state = (s32[], f32[900]{0}) parameter(0)
  %x = f32[900]{0} get-tuple-element(%state), index=1, metadata={op_name="jit(f)/bisect_perf_1/while"}
  %copy.1 = f32[900]{0} copy(%x), metadata={op_name="jit(f)/bisect_perf_1/while"}
  %fusion = f32[900]{0} fusion(%copy.1), kind=kLoop, calls=%fused
  ROOT %tuple = (s32[], f32[900]{0}) tuple(%i, %fusion)
}

ENTRY %main () -> f32[900] {
  %dot = f32[900]{0} dot(%a, %b), metadata={op_name="jit(f)/bisect_perf_0/dot_general"}
  ROOT %while = (s32[], f32[900]{0}) while(%t), body=%turn, backend_config={"known_trip_count":{"n":"3"}}
}
"""
MODULE = hlo.Module(HLO)
STEPS = {step.instruction.name: step for step in MODULE.steps}


def test_a_fusion_is_known_by_its_costly_part_and_a_copy_by_the_value_that_it_copies():
    assert MODULE.heart(STEPS["fusion"].instruction).opcode == "dynamic-update-slice"
    assert [MODULE.marks(STEPS[name]) for name in ("dot", "fusion", "copy.1")] == [[0], [1, 2], [1, 2]]
    assert [STEPS[name].runs for name in ("dot", "copy.1")] == [1, 3]


def test_a_loop_that_is_one_kernel_is_known_by_its_largest_operation():
    module = hlo.Module(
        HLO.replace("ENTRY %main", "%hoisted")
        + "\nENTRY %main () -> f32[900] {\n  ROOT %call = (s32[], f32[900]{0}) call(%t), to_apply=%hoisted\n}\n"
    )
    loop = SimpleNamespace(marks=(1,), is_loop=True)
    loop.outermost = loop
    operations = [loop, SimpleNamespace(marks=(1, 2), is_loop=False, outermost=loop)]
    assert _largest_inside(module, module.steps[0], operations).instruction.name == "fusion"
    assert _largest_inside(MODULE, STEPS["while"], operations) is None


def test_an_operation_gets_the_wait_for_its_threads_and_not_a_pause_of_the_profiler():
    spans = [("dot", 0, 10), ("while", 1000, 900), ("copy.1", 1000, 2), ("copy.1", 1002, 800), ("copy.1", 1802, 2)]
    events = [{"name": name, "ts": start, "dur": took, "args": {"hlo_op": name}} for name, start, took in spans]
    times = {step.instruction.name: each for step, each in step_times(events, MODULE.steps).items()}
    assert times == {"dot": pytest.approx([1000e-6, 1]), "copy.1": pytest.approx([6e-6, 3])}


def test_what_the_profiler_adds_to_each_event_is_taken_off():
    times = fitted({"large": [10e-3, 1], "tiny": [10e-3, 10_000]}, whole=11e-3)
    assert [round(1e3 * seconds) for seconds, _ in times.values()] == [10, 1]


def test_stablehlo_keeps_no_names_or_tables():
    text = """module @jit_secret { func.func public @main() { call @secret() : () stablehlo.custom_call @lapack_sgetrf
        dense<"0xAB12"> : tensor<9x9xf32> dense<[0.25, 0.5]> : tensor<2xf32> dense<[13, 15]> : tensor<2xui32>
        dense<[1, 2, 3, 4, 5, 6, 7, 8, 9]> : tensor<9xi32> func.func private @secret() } }"""
    kept = ["@main", "@lapack_sgetrf", "[13, 15]", "call @f1", "dense<1.0> : tensor<9x9xf32>", "dense<0> : tensor<9x"]
    assert [each for each in kept if each not in anonymous(text)] == []
    assert [each for each in ("secret", "AB12", "0.25", "7, 8") if each in anonymous(text)] == []


def origin(line, kind, turns=0):
    stack = (Frame("jax/_src/lax.py", 99, "package"), Frame("use.py", line, "reproducer"))
    return Origin(line, kind, "f32[9]", stack, False, (), turns)


LOOP = origin(1, "scan", 1000)


def timed(line, kind, milliseconds, loop=None):
    return TimedOperation(origin(line, kind), loop, kind, "f32[9]", milliseconds / 1e3, loop.turns if loop else 1)


def side(operations, by_profiler=True):
    text = "\n".join(f"line {number}" for number in range(1, 20))
    workload = SimpleNamespace(unsaved_sources={"use.py": text}, entry="use.py")
    sources = Sources(Environment(Point("3.11"), Path(), Path(), None, ()), workload, Suspects({"jax"}, False))
    program = Lowering("f", (), True, "", "", [], [], {}, [], [], None, Profile(operations, by_profiler, ""), {})
    seconds = sum(each.seconds for each in operations)
    return Observation(sources, {"first": WindowCosts(runs={program: Executions(1, seconds, seconds)})})


def named(fast, slow, backwards=False):
    contrast = Contrast(fast, slow, "first", backwards=backwards)
    found = [each.operation for each in guilty(contrast, slowest(contrast), other_jax=True)]
    return [(o["name"], o["line"], round(1e3 * o["before"], 1), round(1e3 * o["after"], 1), o["alike"]) for o in found]


def test_the_operation_that_grew_is_named_and_not_the_heaviest():
    fast, slow = (side([timed(2, "dot", 50), timed(3, "sort", cost)]) for cost in (1, 20))
    assert named(fast, slow) == [("sort", 3, 1, 20, False)]
    assert named(fast, slow, backwards=True) == [("sort", 3, 20, 1, False)]


def test_a_new_copy_in_a_loop():
    write = timed(4, "scatter", 0.2, LOOP)
    copy = write._replace(opcode="copy", seconds=0.03)
    assert named(side([write]), side([write, copy])) == [("copy", 4, 0, 30, False)]


@pytest.mark.parametrize(("each", "alike"), [(0.1, True), (5, False)])
def test_a_loop_is_named_where_nothing_in_it_stands_out(each, alike):
    fast = side([TimedOperation(LOOP, LOOP, "while", "", 0.1e-3, 1)], by_profiler=False)
    slow = side([timed(line, "add", each, LOOP) for line in range(2, 12)])
    assert named(fast, slow) == [("while (scan)", 1, 0.1, 10 * each, alike)]


@pytest.mark.parametrize(("after", "blamed"), [(1.3, ("while (scan)", True)), (4, ("dot", False))])
def test_a_tiny_operation_is_not_blamed_for_the_cost_of_starting_it(after, blamed):
    fast, slow = (side([timed(2, "dot", cost, LOOP), timed(3, "add", 0.1, LOOP)]) for cost in (0.6, after))
    assert [(name, alike) for name, *_, alike in named(fast, slow)] == [blamed]


@pytest.mark.parametrize("was_one_kernel", [True, False])
def test_neither_the_runtime_nor_one_operation_is_blamed_for_a_loop_that_is_one_kernel(was_one_kernel):
    kernel = timed(2, "scatter", 0.2, LOOP)._replace(runs=1, one_kernel=True)
    fast = side([kernel] if was_one_kernel else [timed(2, "scatter", 0.1, LOOP), timed(3, "add", 0.1, LOOP)])
    contrast = Contrast(fast, side([kernel._replace(seconds=0.5e-3)]), "first")
    [(operation, parts)] = guilty(contrast, slowest(contrast), other_jax=True)
    assert (operation["line"], operation["alike"], parts) == (2, False, [("loop", LOOP.number)])
    assert operation_text(operation).startswith(
        "100% of the program's extra time goes to a loop of 1,000 iterations around a scatter"
    )


def test_a_kernel_s_time_is_not_matched_with_one_operation_of_the_loop_that_replaced_it():
    fast = side([timed(2, "dot", 4, LOOP)._replace(runs=1, one_kernel=True)])
    slow = side([timed(2, "dot", 4, LOOP), timed(3, "sort", 4, LOOP)])
    assert named(fast, slow) == [("dot", 2, 2, 4, False), ("sort", 3, 2, 4, False)]


def smallest(monkeypatch, tmp_path, ratio, **seconds):
    """`seconds` has each part's runs, those of the fast side and of the slow in turn."""
    runs = {name: iter(each) for name, each in seconds.items()}
    monkeypatch.setattr(reproducer, "script", lambda part, *sides, compiling: part["holds"])
    monkeypatch.setattr(reproducer, "jax_pins", lambda side: {"jaxlib": side})
    monkeypatch.setattr(reproducer.Trial, "_seconds", lambda *_: next(runs[(tmp_path / "reproducer.py").read_text()]))
    for name in ("0.hlo", "1.hlo"):
        (tmp_path / name).write_text("")
    trial = reproducer.Trial(("1", "2"), ratio, tmp_path, Limits(1), Budget())
    found, _ = trial.smallest([{"holds": name} for name in seconds], compiling=False)
    return found["holds"], found["ratio"]


def test_a_reproducer_is_the_smallest_part_that_shows_half_of_the_step(monkeypatch, tmp_path):
    assert smallest(monkeypatch, tmp_path, 100, operation=[1, 9], loop=[1, 11], program=[1, 100]) == ("loop", 11)
    assert smallest(monkeypatch, tmp_path, 2, loop=[1, 2, 2.1, 2], program=[1, 2] * 3) == ("program", 2)
    with pytest.raises(MeasureError, match="less than half"):
        smallest(monkeypatch, tmp_path, 2, program=[1, 1.5, 1, 1.3, 1, 1.3])
