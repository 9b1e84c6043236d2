# /// script
# requires-python = "==3.13.*"
# dependencies = [
#     "jax==0.9.1",
#     "jaxlib==0.9.1",
#     "ml-dtypes==0.5.3",
#     "numpy==2.3.3",
#     "opt-einsum==3.4.0",
#     "scipy==1.16.2",
# ]
# ///
"""Times compiling one StableHLO program, on made-up inputs.

It is slow with the versions above:

    uv run reproducer.py

It is fast with these:

    uv run --with jax==0.9.0.1 --with jaxlib==0.9.0.1 --with ml-dtypes==0.5.3 --with numpy==2.3.3 --with opt-einsum==3.4.0 --with scipy==1.16.2 reproducer.py

Add the name of a file to have the optimised HLO written there.
"""

import statistics
import sys
import time

import jax
import numpy as np
from jaxlib import xla_client

PROGRAM = r"""
module @f0 attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<96xf32>, %arg1: tensor<32x32x3x96xf32>, %arg2: tensor<2x224x224x3xf32>) -> (tensor<96xf32> {jax.result_info = "result[0]"}, tensor<32x32x3x96xf32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.convolution(%arg2, %arg1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [32, 32], pad = [[0, 0], [0, 0]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x224x224x3xf32>, tensor<32x32x3x96xf32>) -> tensor<2x7x7x96xf32>
    %1 = stablehlo.reshape %arg0 : (tensor<96xf32>) -> tensor<1x1x1x96xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 2, 3] : (tensor<1x1x1x96xf32>) -> tensor<2x7x7x96xf32>
    %3 = stablehlo.add %0, %2 : tensor<2x7x7x96xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x7x7x96xf32>
    %5 = stablehlo.multiply %4, %3 : tensor<2x7x7x96xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_1 = stablehlo.constant dense<9.408000e+03> : tensor<f32>
    %6 = stablehlo.divide %cst_0, %cst_1 : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<f32>) -> tensor<2x7x7x96xf32>
    %8 = stablehlo.multiply %7, %5 : tensor<2x7x7x96xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%8 init: %cst_2) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x7x7x96xf32>, tensor<f32>) -> tensor<96xf32>
    %10 = stablehlo.reshape %9 : (tensor<96xf32>) -> tensor<1x1x1x96xf32>
    %11 = stablehlo.reshape %10 : (tensor<1x1x1x96xf32>) -> tensor<96xf32>
    %12 = stablehlo.convolution(%arg2, %8) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[0, 1, b, f], window = {stride = [1, 1], pad = [[0, 0], [0, 0]], lhs_dilate = [1, 1], rhs_dilate = [32, 32], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x224x224x3xf32>, tensor<2x7x7x96xf32>) -> tensor<32x32x3x96xf32>
    return %11, %12 : tensor<96xf32>, tensor<32x32x3x96xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("float32", [96], None),
    ("float32", [32, 32, 3, 96], None),
    ("float32", [2, 224, 224, 3], None),
]

jax.config.update("jax_enable_x64", True)
device, random = jax.devices("cpu")[0], np.random.default_rng(0)


def made_up(kind, shape, value):
    if value is None:
        value = random.uniform(0.01, 0.1, shape) if "float" in kind or "complex" in kind else np.zeros(shape)
    return jax.device_put(np.asarray(value).astype(getattr(jax.numpy, kind + "_" * (kind == "bool"))), device)


def compile_program():
    if hasattr(device.client, "compile_and_load"):
        return device.client.compile_and_load(PROGRAM, xla_client.DeviceList((device,)))
    return device.client.compile(PROGRAM)


def run_program():
    jax.block_until_ready(executable.execute_sharded(inputs).disassemble_into_single_device_arrays())


inputs, executable, seconds = [made_up(*each) for each in INPUTS], compile_program(), []
while sum(seconds[1:]) < 0.2 and sum(seconds) < 1:  # The first time counts only if it takes long.
    started = time.perf_counter()
    compile_program()
    seconds.append(time.perf_counter() - started)
print(f"compiling: {statistics.median(seconds[1:] or seconds) * 1e3:.6f} ms")
if sys.argv[1:]:
    with open(sys.argv[1], "w") as file:
        file.write(executable.hlo_modules()[0].to_string())
