"""The Haiku workloads compute what they claim to."""

import jax
import numpy as np
import pytest

from benchmarks.dm_haiku_resnet import CLASSES, PRIOR_VARIANCE, EagerResNet, JittedResNet


@pytest.mark.parametrize(("phase", "step"), [("grad_x", 0.2), ("grad_params", 0.02)])
def test_gradients(phase, step, check_gradient):
    check_gradient(JittedResNet(), "resnet4", phase, step)


def test_eager_and_jitted_agree():
    eager, args = EagerResNet().call("forward", "resnet4")
    jitted, same_args = JittedResNet().call("forward", "resnet4")
    assert float(eager(*args)) == pytest.approx(float(jitted(*same_args)), rel=1e-5)


def test_a_silent_classifier_leaves_the_prior_and_a_uniform_likelihood():
    forward, (params, images) = JittedResNet().program("track_forward_run", "resnet4")
    params = {**params, "linear": jax.tree_util.tree_map(np.zeros_like, params["linear"])}
    squares = sum(np.square(leaf).sum() for leaf in jax.tree_util.tree_leaves(params))
    expected = -len(images) * np.log(CLASSES) - squares / (2 * PRIOR_VARIANCE)
    assert float(jax.jit(forward)(params, images)) == pytest.approx(expected, rel=1e-5)


def test_the_full_size_is_resnet_20():
    workload = JittedResNet().built("resnet20")
    kernels = [layer["w"].shape for layer in workload.params.values() if "w" in layer]
    shortcuts = [shape for shape in kernels if shape[:2] == (1, 1)]
    assert len(kernels) - len(shortcuts) == 20
    assert workload.x.shape == (100, 32, 32, 3)
