from types import SimpleNamespace

import pytest

from bisect_perf.explain.phases import main_phase
from bisect_perf.model import Change


@pytest.mark.parametrize(("timed", "phase"), [((), "compiling"), (("tracing", "lowering"), "lowering")])
def test_a_phase_that_only_the_setup_goes_through_is_not_blamed(timed, phase):
    seconds = ({"lowering": 0.010, "compiling": 0.05}, {"lowering": 0.015, "compiling": 0.09})
    contrast = SimpleNamespace(windows=[SimpleNamespace(seconds=each) for each in seconds], one_sided=False)
    assert main_phase(contrast, Change("track_forward_lower", 1.5, (1.4, 1.6), 0.010, 0.015), timed) == phase
