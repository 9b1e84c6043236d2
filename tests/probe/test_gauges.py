"""What the stopwatch counts, on a simulated clock and a stand-in for JAX."""

import sys
from types import SimpleNamespace

import pytest

from bisect_perf.probe import gauges


@pytest.fixture
def jax(monkeypatch):
    """`launch` returns at once, and its work takes a second. Listing the arrays takes 10 ms."""
    jax = SimpleNamespace(now=0.0, busy_until=0.0, arrays=[])

    def wait():
        jax.now = max(jax.now, jax.busy_until)

    def launch():
        jax.busy_until = max(jax.now, jax.busy_until) + 1
        jax.arrays.append(SimpleNamespace(block_until_ready=wait))

    def live_arrays():
        jax.now += 0.01
        return jax.arrays

    jax.launch, jax.live_arrays = launch, live_arrays
    monkeypatch.setitem(sys.modules, "jax", jax)
    return jax


@pytest.mark.parametrize(
    ("source", "seconds"),
    [("jax.launch()", 1), ("for _ in range(3):\n    x = jax.launch()", 3), ("if True:\n    jax.launch()", 1), ("1", 0)],
)
def test_pending_work_counts_wherever_it_starts_and_the_search_for_it_does_not(jax, source, seconds):
    jax.launch()  # The setup's work is not the statement's.
    statement = gauges.Statement(source, {"jax": jax})
    assert statement.time(clock=lambda: jax.now) == pytest.approx(seconds, rel=0.02)


def test_a_cost_that_only_some_calls_pay_counts():
    assert gauges.steady_time(10, [1.0, 1.0, 1.0, 1.0, 11.0]) == pytest.approx(0.3)
