"""The e3nn-jax workloads compute what they claim to."""

import e3nn_jax as e3nn
import jax
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.e3nn_jax_irreps_array import Operations
from benchmarks.e3nn_jax_linear import FlaxLinear, HaikuLinear
from benchmarks.e3nn_jax_segnn import SEGNN
from benchmarks.e3nn_jax_tensor_product import TensorProduct

ROTATION = Rotation.from_rotvec([0.3, -1.1, 0.7]).as_matrix().astype("float32")


def rotated(array, scalars):
    """Rotate rows that hold some scalars and then vectors."""
    array = np.asarray(array)
    vectors = array[:, scalars:].reshape(len(array), -1, 3) @ ROTATION.T
    return np.concatenate([array[:, :scalars], vectors.reshape(len(array), -1)], axis=1)


@pytest.mark.parametrize(("suite", "scalars"), [(HaikuLinear, 1), (FlaxLinear, 1), (TensorProduct, 128)])
def test_products_are_equivariant(suite, scalars):
    forward, (params, x) = suite().program("track_forward_run", 1)
    layer = jax.jit(lambda array: forward(params, e3nn.IrrepsArray(x.irreps, array)))
    y = layer(x.array)
    assert y.shape == (100, 4 * scalars)
    assert np.std(y[:, scalars:]) > 0.01
    np.testing.assert_allclose(layer(rotated(x.array, 8)), rotated(y, scalars), atol=1e-4)


@pytest.mark.parametrize("phase", ["grad_x", "grad_params"])
def test_linear_gradients(phase, check_gradient):
    check_gradient(HaikuLinear(), 1, phase)


def test_tensor_product_gradient(check_gradient):
    check_gradient(TensorProduct(), 1, "grad_x")


def test_haiku_and_flax_agree():
    haiku, haiku_args = HaikuLinear().program("track_forward_run", 1)
    flax, flax_args = FlaxLinear().program("track_forward_run", 1)
    np.testing.assert_allclose(jax.jit(haiku)(*haiku_args), jax.jit(flax)(*flax_args), atol=1e-5)


def test_input_is_that_of_the_report():
    x = TensorProduct().built(2).x
    assert (x.irreps, x.shape) == (e3nn.Irreps("8x0e+8x1o+8x2e"), (100, 72))


def test_stand_in_parameters_have_the_shapes_of_real_ones():
    workload = HaikuLinear().built(0)
    real = workload.init()
    assert jax.tree_util.tree_leaves(real)
    assert jax.tree_util.tree_map(np.shape, real) == jax.tree_util.tree_map(np.shape, workload.params)


def test_segnn_follows_rotations_and_ignores_translations():
    forward, (params, positions) = SEGNN().program("track_forward_run", 1)
    network = jax.jit(forward)
    y = network(params, positions)
    assert np.std(y[:, 1:]) > 1e-3
    moved = rotated(positions, 0) + np.float32([1, -2, 0.5])
    np.testing.assert_allclose(network(params, moved), rotated(y, 1), atol=1e-5)


def test_segnn_gradient(check_gradient):
    check_gradient(SEGNN(), 1, "grad_x")


@pytest.mark.parametrize(
    ("operation", "expected"),
    [("create", lambda x: x), ("index", lambda x: x[10:20, 8:32]), ("arithmetic", lambda x: 2.75 * x)],
)
def test_array_operations(operation, expected):
    function, (params, x) = Operations().call("forward", operation)
    np.testing.assert_allclose(function(params, x), expected(np.asarray(x)), rtol=1e-5)


@pytest.mark.parametrize(
    ("operation", "shapes"),
    [("chunks", [(8, 1), (8, 3), (8, 5)]), ("rechunk", [(4, 1), (4, 1), (4, 3), (4, 3), (4, 5), (4, 5)])],
)
def test_chunks_partition_the_array(operation, shapes):
    function, (params, x) = Operations().call("forward", operation)
    chunks = function(params, x)
    assert [chunk.shape[1:] for chunk in chunks] == shapes
    np.testing.assert_array_equal(np.hstack([np.reshape(chunk, (100, -1)) for chunk in chunks]), x)
