"""The Flax workloads compute what they claim to."""

import importlib.util

import jax
import numpy as np
import pytest

from benchmarks.flax_nnx_step import TrainStep
from benchmarks.flax_patch_embedding import Convolution, Reshape
from benchmarks.flax_vit import ConvolutionViT, ReshapeViT

HAS_NNX = importlib.util.find_spec("flax.nnx") is not None


@pytest.mark.parametrize("patch", Convolution.params)
def test_both_embeddings_agree(patch):
    convolution, (params, images) = Convolution().program("track_forward_run", patch)
    reshape, (dense, _) = Reshape().program("track_forward_run", patch)
    shapes, tree = jax.tree_util.tree_flatten(dense)
    weights = [np.reshape(w, like.shape) for w, like in zip(jax.tree_util.tree_leaves(params), shapes, strict=True)]
    expected = jax.jit(convolution)(params, images)
    assert expected.shape == (2, 224 // patch, 224 // patch, 96)
    np.testing.assert_allclose(jax.jit(reshape)(tree.unflatten(weights), images), expected, atol=1e-3)


@pytest.mark.parametrize("phase", ["grad_x", "grad_params"])
def test_embedding_gradients(phase, check_gradient):
    check_gradient(Convolution(), 32, phase, step=1.0)


@pytest.mark.parametrize(("suite", "phase"), [(ConvolutionViT, "grad_x"), (ReshapeViT, "grad_params")])
def test_vit_gradients(suite, phase, check_gradient):
    check_gradient(suite(), "tiny14", phase)


def test_the_full_size_is_vit_b():
    workload = ConvolutionViT().built("base16")
    assert workload.x.shape == (8, 224, 224, 3)
    assert 86e6 < sum(leaf.size for leaf in jax.tree_util.tree_leaves(workload.params)) < 87e6


def test_the_ratio_is_that_of_the_two_run_times():
    [ratio] = Reshape().track_grad_ratio(32)["samples"]
    [grad_x] = Reshape().track_grad_x_run(32)["samples"]
    [grad_params] = Reshape().track_grad_params_run(32)["samples"]
    assert ratio == grad_x / grad_params


@pytest.mark.skipif(not HAS_NNX, reason="this Flax has no NNX")
def test_nnx_steps_lower_the_loss():
    step, args = TrainStep().call("grad_params", 4)
    losses = [float(step(*args)) for _ in range(20)]
    assert (np.diff(losses) < 0).all()


@pytest.mark.skipif(HAS_NNX, reason="this Flax has NNX")
def test_missing_nnx_is_a_skip():
    with pytest.raises(NotImplementedError):
        TrainStep().setup(4)
