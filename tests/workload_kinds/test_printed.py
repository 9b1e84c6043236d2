import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bisect_perf.errors import InputError
from bisect_perf.workloads.printed import MAX_LINE, MAX_OUTPUT, Reading, read_times

NOISE = """\
2024-05-01 12:00:00.123456: E external/xla/slow_operation_alarm.cc:133] The operation took 2.5s
W0000 00:00:1714564800.123456   123 loader.cc:12] waited 3 s
WARNING:jax._src.dispatch:Finished tracing in 0.001 sec
/lib/old.py:12: DeprecationWarning: gone in 2.0, slow by 5 s
  wait("3 s")
"""


def values(output):
    return {key: reading.value for key, reading in read_times(output).items()}


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("0.43 s", {"time": 0.43}),
        ("\x1b[32m178.7 µs\x1b[0m\r\n", {"time": 178.7e-6}),
        ("--- 0,43 seconds ---", {"time": 0.43}),
        ("1,234.5 ms", {"time": 1.2345}),
        ("1e-3", {"time": 1e-3}),
        ("2.1.1\n0.04312\n", {"time": 0.04312}),
        ("0.00 s", {"time": 0.005}),
        ("0:00:01.23", {"time": 1.23}),
        ("Wall time: 1min 3s", {"Wall time": 63}),
        ("ms per solve: 2.4", {"ms per solve": 0.0024}),
        ("time (ms): 12", {"time ms": 0.012}),
        ("T: 0.34 seconds", {"T": 0.34}),
        ("solve: 1 min 5.0 sec", {"solve": 65}),
        ("elapsed: 0.43", {"elapsed": 0.43}),
        ("time for 100 steps: 0.5", {"time for steps": 0.5}),
        ("first solve: 2.31s", {"first solve": 2.31}),
        ("2000 components in 0.0123 s", {"components": 0.0123}),
        ("jax 0.4.31, 2000 steps: median 178.7 us", {"jax steps median": 178.7e-6}),
        ("1.2 ms ± 3 µs per loop (mean ± std. dev. of 7 runs, 1,000 loops each)", {"time": 0.0012}),
        ("5000 loops, best of 5: 41.2 usec per loop", {"time": 41.2e-6}),
        ("solve: 1.2 +/- 0.1 ms", {"solve": 0.0012}),
        ("compile: 1.2 s, run: 3 ms", {"compile": 1.2, "run": 0.003}),
        ("compile time 0.5 run time 0.25", {"compile time": 0.5, "run time": 0.25}),
        ("0.3 s compile, 0.1 s run", {"compile": 0.3, "run": 0.1}),
        ("sort: min 1 ms, max 2 ms, std 1 ms", {"sort min": 0.001, "sort max": 0.002}),
        ("2024-05-01 12:00:00,123 - app - INFO - solve took 0.5 s", {"solve": 0.5}),
        ("[00:00:01] solve took 0.5 s", {"solve": 0.5}),
        ("n=100: 1 s\nn=1000: 2 s", {"n=100": 1, "n=1000": 2}),
        ("took 1 s (n=100)\ntook 2 s (n=200)", {"took n=100": 1, "took n=200": 2}),
        ("100 nodes: 1 s\n1024 nodes: 2 s", {"100 nodes": 1, "1024 nodes": 2}),
        ("scan 10 0.5\nscan 100 0.7\nloop 10 1e-3", {"scan 10": 0.5, "scan 100": 0.7, "loop 10": 1e-3}),
        ("n loss time (ms)\n10 0.3 1.5\n20 0.2 2.5", {"n=10 time": 0.0015, "n=20 time": 0.0025}),
        ("elapsed 1 s\nelapsed 2 s", {"elapsed #1": 1, "elapsed #2": 2}),
        ("steps/s: 15.7", {"steps s rate": 15.7}),
    ],
)
@pytest.mark.parametrize("noise", ["", NOISE], ids=["quiet", "noisy"])
def test_printed_forms(output, expected, noise):
    assert values(noise + output) == pytest.approx(expected)


@pytest.mark.parametrize(
    "output",
    [
        *["", "2000", "3.2", "0.4.31", "-0.5", "1714564800.123", "0.431\n0.512", "loss: 0.43", "1,234 ms"],
        *["numpy 1.26", "5 steps", "took 4.5 times longer", "time step: 0.01", "timeout: 30 s", "t=2.5 s"],
        *[
            "v = 3 m/s",
            "Loaded 30.0 s of audio",
            "2024-05-01 00:00:01",
            "started at 00:12:03",
            "epoch 1 0.43\nepoch 2 0.31",
            "result\n0.4312",
        ],
        *["model n accuracy\nsvm 10 0.9\nsvm 20 0.8", "1.0MB [00:01, 1.2MB/s]", NOISE],
    ],
)
def test_what_is_not_a_time(output):
    assert read_times(output) == {}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("jax 0.4.31: 999 us", "jax 0.4.35.dev20241001+g8acb5d1: 1.2 ms"),
        ("commit 8acb5d18a: 1 s", "commit eda9f2de0: 2 s"),
        (
            "n=10: 20 iterations in 1 s\nn=20: 30 iterations in 2 s",
            "n=10: 7 iterations in 3 s\nn=20: 731 iterations in 4 s",
        ),
        ("loss=0.5 converged=True time=1.5", "loss=nan converged=False time=2e-3"),
        ("1 loop, best of 5: 1.2 sec per loop", "200 loops, best of 5: 1.2 msec per loop"),
        ("15.7 it/s", "2.0s/it"),
    ],
)
def test_keys_do_not_depend_on_versions_or_results(before, after):
    assert list(read_times(before)) == list(read_times(after)) != []


def test_numbered_calls_are_a_first_call_and_a_mean_that_holds_the_rare_slow_ones():
    times = [9.0, *[0.5] * 19, 8.5]
    output = "".join(f"Time elapsed for call {n}: {time} seconds\n" for n, time in enumerate(times))
    assert values(output) == pytest.approx(
        {"Time elapsed for call (first call)": 9.0, "Time elapsed for call (steady state)": 0.9}
    )


def test_each_bar_gives_its_last_rate():
    last = "train: 100%|##| 2/2 [00:04<00:00,  2.00s/it, loss=0.3]"
    output = (
        "\rtrain:   0%|  | 0/2 [00:00<?, ?it/s]\rtrain:  50%|# | 1/2 [00:00<00:00, 15.70it/s]"
        f"\r{last}\n\r0it [00:00, ?it/s]\r3.1kit [00:02, 1.50kit/s]\n"
    )
    assert read_times(output) == {
        "train rate": Reading(0.5, "per second", True, last),
        "rate": Reading(1500, "per second", True, "3.1kit [00:02, 1.50kit/s]"),
    }


def test_oversize_output_is_refused():
    with pytest.raises(InputError, match="1,048,576"):
        read_times("x" * (MAX_OUTPUT + 1))


@pytest.mark.parametrize("piece", ["1", "1.", "1,", "1 ", " ", "a", "\x1b[", "[00:00, ", "0:", "a=", "(", "1±"])
def test_long_adversarial_output_is_passed_over(piece):
    line = piece * (MAX_LINE // len(piece))
    assert values(piece * 100_000 + f"\n{line}" * 20 + "\nsolve: 2 s")["solve"] == 2


PIECES = "0 1 12 0.5 1,234 1e-3 1e99 ٣ ² . , : = ± s ms min h it/s s/it time n call 0:00:01 [00:03, ] %|"


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", "\n", "\r"]) | st.text(max_size=2)).map("".join))
def test_any_output_gives_usable_readings_and_leaves_a_plain_time_readable(output):
    readings = read_times(f"solve took 2 s\n{output}\ntook {output} s")
    assert readings["solve"].value == 2
    for key, reading in readings.items():
        assert key
        assert 0 < reading.value < math.inf
        assert reading.higher_is_better == (reading.unit == "per second")
