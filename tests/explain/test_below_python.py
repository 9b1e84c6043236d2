"""Flags, optimised programs and growth, on simulated samples and on texts that XLA could have printed."""

import os
import subprocess
import sys

import pytest

from bisect_perf.explain.compiled import what_changed
from bisect_perf.explain.flags import differing, helpful_flags
from bisect_perf.explain.growth import growth
from bisect_perf.measure.inspection.observation import CompiledStep
from bisect_perf.model import Point
from bisect_perf.model.samples import Failed, Measured
from bisect_perf.probe.flags import ADDED_FLAGS
from bisect_perf.probe.inspection import hlo
from bisect_perf.report.explanation.summary import summary
from bisect_perf.search.requests import Settings, drive


def test_the_flags_to_try_are_those_of_this_device_whose_defaults_differ():
    fast = {"xla_cpu_a": "false", "xla_level": "2", "xla_same": "1", "xla_gpu_a": "false", "xla_cpu_gone": "true"}
    slow = {"xla_cpu_a": "true", "xla_level": "3", "xla_same": "1", "xla_gpu_a": "true", "xla_cpu_new": "true"}
    assert differing(fast, slow, "cpu") == ["--xla_cpu_a=false", "--xla_cpu_new=false", "--xla_level=2"]
    assert differing(fast, slow, "gpu") == ["--xla_gpu_a=false", "--xla_level=2"]


def flag_among(flags, cost):
    """`cost` is given the flags and the role of a process. A build refuses `--unknown`."""
    taken = []

    def measure(request):
        [block] = request.blocks
        chosen = set(dict(block.points[0].variables).get(ADDED_FLAGS, "").split())
        taken.append(block)
        value = cost(chosen, block.role) * (1 + len(taken) % 5 / 100)
        return [Failed(*block.points, "b", "refused") if "--unknown" in chosen else Measured(*block.points, "b", value)]

    found = drive(helpful_flags(Point("3.11"), "b", flags, Settings()), measure)
    return found and (found["variable"], round(found["gain"]))


def test_only_the_flags_that_are_confirmed_to_help_are_reported():
    flags = ["--a", "--unknown", "--b", "--c", "--d"]
    assert flag_among(flags, lambda chosen, role: 8) is None
    assert flag_among(flags, lambda chosen, role: 1 if "--a" in chosen and role == "search" else 8) is None
    assert flag_among(flags, lambda chosen, role: 2 if "--c" in chosen else 8) == ("XLA_FLAGS=--c", 4)
    assert flag_among(flags, lambda chosen, role: 2 if {"--a", "--d"} <= chosen else 8) == ("XLA_FLAGS=--a --d", 4)


@pytest.mark.parametrize(
    ("code", "seen"),
    [("", "--outer --ours"), ("os.environ['XLA_FLAGS'] = '--own'", "--own --ours"), ("os.environ.clear()", "--ours")],
)
def test_flags_on_trial_follow_those_that_the_reproducer_sets(code, seen):
    start = "import os; from bisect_perf.probe import flags; os.environ[flags.ADDED_FLAGS] = '--ours'; flags.start()"
    command = [sys.executable, "-c", f"{start}\n{code}\nos.system('echo $XLA_FLAGS')"]
    assert subprocess.check_output(command, env={**os.environ, "XLA_FLAGS": "--outer"}, text=True).strip() == seen


PROGRAM = """HloModule jit_f, entry_computation_layout={{()->f32[900]{{0}}}}

%fused (p: f32[900]) -> f32[900] {{
  %p = f32[900]{{0}} parameter(0)
  ROOT %sine.1 = f32[900]{{0}} sine(%p)
}}

%turn (state: (s32[], f32[900])) -> (s32[], f32[900]) {{
  %state = (s32[], f32[900]{{0}}) parameter(0)
  %copy.1 = s32[] copy(%i)
  {}
  ROOT %tuple.1 = (s32[], f32[900]{{0}}) tuple(%i, %x)
}}

ENTRY %main () -> f32[900] {{
  %copy.2 = f32[900]{{0}} copy(%start)
  ROOT %while.1 = (s32[], f32[900]{{0}}) while(%tuple.2), condition=%more, body=%turn
}}
"""
FUSED = "%f = f32[900]{0} fusion(%x), kind=kLoop, calls=%fused"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (FUSED, "has the same kernels in both versions"),
        (f"{FUSED}\n  %copy.3 = f32[900]{{0}} copy(%x)", "copies f32[900] inside a loop"),
        (
            "%a = f32[900]{0} sine(%x)\n  %b = f32[900]{0} add(%a, %x)",
            "fuses less, with 2 kernels in place of 1",
        ),
        ('%c = f32[900]{0} custom-call(%x), custom_call_target="some_gemm"', "calls some_gemm."),
    ],
)
def test_what_xla_does_differently_is_said_in_a_sentence(body, said):
    fast, slow = ([CompiledStep(*step) for step in hlo.Module(PROGRAM.format(each)).kinds()] for each in (FUSED, body))
    assert said in what_changed(fast, slow)


def grown(name, before, after, sizes=(1000, 2000, 4000)):
    pair = (Point("3.11"), Point("3.12"))
    samples = [
        Measured(point, name.format(n), cost(n))
        for point, cost in zip(pair, (before, after), strict=True)
        for n in sizes
    ]
    return growth(samples, pair, name.format(sizes[-1]))


@pytest.mark.parametrize("name", ["use2.py: printed n={:,} seconds", "bench.time_sum(3, {})", "test_it[{}-7]"])
def test_a_change_of_growth_is_named(name):
    [line] = summary({"growth": grown(name, lambda n: 300 + n, lambda n: n * n)})
    assert line.startswith("The growth with size went from linear to quadratic")


def test_a_constant_factor_or_too_narrow_a_span_is_no_change_of_growth():
    assert grown("n={}", lambda n: 500 + n, lambda n: 30 * n) is None
    assert grown("n={}", lambda n: n, lambda n: n * n, (1000, 1100)) is None
    assert grown("call #{}", lambda n: n, lambda n: n * n, (1, 2, 3)) is None
